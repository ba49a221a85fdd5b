import { fileURLToPath } from 'node:url';
import { startWireproof } from '../../support/command.ts';

export const SUITE = fileURLToPath(new URL('suite.js', import.meta.url));
export const subject = (...habit) => [
  process.execPath,
  fileURLToPath(new URL('subject.js', import.meta.url)),
  ...habit,
];

export const startCounter = (flags, habit = [], options = {}) =>
  startWireproof(['run', SUITE, ...flags, '--', ...subject(...habit)], options);
export const runCounter = (flags, habit, options) => startCounter(flags, habit, options).done;
