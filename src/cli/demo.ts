import { parseWords } from './flags.ts';
import { suiteCommand } from './suite-command.ts';
import { SUITES } from './suites.ts';

export default async function demo([suite, ...words]: string[], command: string[]): Promise<number> {
  if (suite && !suite.startsWith('-')) return suiteCommand(['demo', suite], suite, words, command);
  const usage = `${Object.keys(SUITES).join('|')} [--defect NAME] [flags]`;
  const description = 'Runs a suite against its reference subject. `wireproof list SUITE --defects` names the defects.';
  parseWords({ name: 'demo', usage, description, flags: {}, operands: '<suite>' }, suite ? [suite] : []);
  return 2;
}
