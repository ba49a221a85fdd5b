import { fileURLToPath } from 'node:url';
import { name, version } from '../package.json';

export const tool = { name, version };

/** A file that the build made. The path holds from `src/` and from `dist/`. */
export function bundledFile(name: string): string {
  return fileURLToPath(new URL(`../dist/${name}`, import.meta.url));
}

/** The command that runs a program built from a `NAME.main.ts` file. */
export function bundledProgram(program: string): string[] {
  return [process.execPath, bundledFile(`${program}.js`)];
}
