import { readFileSync } from 'node:fs';
import { parseStat } from './stat.ts';

/** Whether a process and all below it wait for something, such as input. False where Linux's /proc does not say. */
export function isAsleep(pid: number): boolean {
  const read = (file: string): string => readFileSync(`/proc/${pid}/task/${pid}/${file}`, 'utf8');
  try {
    const children = read('children');
    const [state] = parseStat(read('stat')).fields;
    if (state !== 'S') return false;
    // A shell may have gone on to its next command while we looked.
    return children.split(' ').map(Number).filter(Boolean).every(isAsleep) && read('children') === children;
  } catch {
    return false;
  }
}
