// The npm package fossil-delta as a command. Usage: create SOURCE TARGET, or apply SOURCE DELTA.
import { readFileSync } from 'node:fs';
import { applyDelta, createDelta } from 'fossil-delta';

const [command, source = '', other = ''] = process.argv.slice(2);
const read = (path: string): Uint8Array => new Uint8Array(readFileSync(path));

process.stdout.write((command === 'create' ? createDelta : applyDelta)(read(source), read(other)));
