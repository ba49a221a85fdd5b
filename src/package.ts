import { fileURLToPath } from 'node:url';
import { name, version } from '../package.json';

export const tool = { name, version };

/** The command that runs a program built from a `NAME.main.ts` file. The path holds from `src/` and from `dist/`. */
export function bundledProgram(program: string): string[] {
  return [process.execPath, fileURLToPath(new URL(`../dist/${program}.js`, import.meta.url))];
}
