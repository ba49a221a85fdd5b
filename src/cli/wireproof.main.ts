#!/usr/bin/env node
import { version } from '../../package.json';

const words = process.argv.slice(2);

// Nothing else is loaded for this, so that it costs no more than starting Node.
if (words[0] === '--version' || words[0] === '-V') process.stdout.write(`${version}\n`);
else await (await import('./main.ts')).main(words);
