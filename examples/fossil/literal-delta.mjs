// The simplest valid delta: it ignores the source and inserts the whole target.
import { readFileSync } from 'node:fs';

const DIGITS = '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz~';
const integer = (value) => (value > 63 ? integer(Math.floor(value / 64)) : '') + DIGITS[value % 64];

const target = readFileSync(process.argv[3]);
const checksum = target.reduce((sum, byte, index) => (sum + (byte << (24 - 8 * (index % 4)))) >>> 0, 0);

process.stdout.write(`${integer(target.length)}\n${integer(target.length)}:`);
process.stdout.write(target);
process.stdout.write(`${integer(checksum)};`);
