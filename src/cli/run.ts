import { parseWords } from './flags.ts';
import { suiteCommand } from './suite-command.ts';

export default async function run([module, ...words]: string[], command: string[]): Promise<number> {
  if (module && !module.startsWith('-')) return suiteCommand(['run', module], module, words, command);
  const description = 'Runs the suite that a file or package exports. Put --help after MODULE to see its flags.';
  parseWords(
    { name: 'run', usage: 'MODULE [flags] [-- COMMAND...]', description, flags: {}, operands: '<module>' },
    module ? [module] : [],
  );
  return 2;
}
