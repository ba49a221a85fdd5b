import { readFileSync } from 'node:fs';

/** Whether a process and all below it wait for something, such as input. False where Linux's /proc does not say. */
export function isAsleep(pid: number): boolean {
  const read = (file: string): string => readFileSync(`/proc/${pid}/task/${pid}/${file}`, 'utf8');
  try {
    const children = read('children');
    const stat = read('stat');
    // The state follows the name, which may hold brackets.
    if (stat[stat.lastIndexOf(')') + 2] !== 'S') return false;
    // A shell may have gone on to its next command while we looked.
    return children.split(' ').map(Number).filter(Boolean).every(isAsleep) && read('children') === children;
  } catch {
    return false;
  }
}
