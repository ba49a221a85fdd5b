import { randomInt } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { kill } from './group.ts';
import { parseStat } from './stat.ts';

/** A process that the end of the program, or of its process group, would have left running. */
export type Survivor = { pid: number; name: string; ended: boolean };
type Descendant = { pid: number; group: number; name: string; dying: boolean };

const KILL_WAIT_MS = 2000;
/** Process ids do not come round again in less time than this. */
const IDS_UNIQUE_MS = 1000;
const PF_EXITING = 0x4;
const SIGKILL_PENDING = 0x100;

/** Every process, or after a short run only those from `first` on, unless the ids have started over since. */
function processIds(first: number, short: boolean): number[] {
  if (process.platform !== 'linux') return [];
  const ids = readdirSync('/proc').map(Number).filter(Boolean);
  const newest = Number(readFileSync('/proc/loadavg', 'utf8').split(' ').at(-1));
  return short && newest >= first ? ids.filter((pid) => pid >= first) : ids;
}

/**
 * Finds all that one program started, on Linux, including what left its group and its session.
 *
 * The mark is the soft limit on file locks, which the kernel does not enforce. Unlike a variable, it outlasts
 * `env -i`, and it can be read from daemons such as ssh-agent, which hide their environment.
 */
export class Descendants {
  readonly #mark = randomInt(1e9, 2e9);
  readonly #began = performance.now();

  /** The command, run by a shell that marks it first. dash calls the limit -w, and other shells -x. */
  marked(command: readonly string[], redirection = ''): [string, ...string[]] {
    const marking = `{ ulimit -Sw ${this.#mark} || ulimit -Sx ${this.#mark}; } 2>/dev/null`;
    const [program, flag, line, ...rest] = command;
    const first = `${marking}; exec ${redirection}`;
    // A shell line needs no second shell.
    if (program === '/bin/sh' && flag === '-c') return [program, flag, `${first}; ${line}`, ...rest];
    return ['/bin/sh', '-c', `${first}; exec "$@"`, 'sh', ...command];
  }

  /**
   * Ends the program through `endGroup`, then all else that it started. Gives those that were running outside
   * `ownGroups`, the process groups that were expected to be there.
   */
  async end(leader: number, ownGroups: (number | undefined)[], endGroup: () => Promise<void>): Promise<Survivor[]> {
    const found = this.#alive(leader);
    await endGroup();
    const deadline = performance.now() + KILL_WAIT_MS;
    let left = found.length > 0 ? this.#alive(leader) : [];
    // Again and again, since one of them may be forking.
    for (let round = 0; left.length > 0 && performance.now() < deadline; round++) {
      for (const { pid } of left) kill(pid, 'SIGKILL');
      await sleep(round);
      left = this.#alive(leader);
    }
    return found
      .filter(({ group, name, dying }) => !dying && name !== 'bwrap' && !ownGroups.includes(group))
      .map(({ pid, name }) => ({ pid, name, ended: !left.some((other) => other.pid === pid) }));
  }

  #alive(first: number): Descendant[] {
    return processIds(first, performance.now() - this.#began < IDS_UNIQUE_MS).flatMap((pid) => this.#describe(pid));
  }

  #describe(pid: number): Descendant[] {
    try {
      if (!readFileSync(`/proc/${pid}/limits`, 'utf8').includes(` ${this.#mark} `)) return [];
      const { name, fields } = parseStat(readFileSync(`/proc/${pid}/stat`, 'utf8'));
      const [, , group = 0, , , , flags = 0] = fields.map(Number);
      if (fields[0] === 'Z' && fields[17] === '1') return [];
      const dying = (flags & PF_EXITING) !== 0 || (Number(fields[28]) & SIGKILL_PENDING) !== 0;
      return [{ pid, group, name, dying }];
    } catch {
      // It ended while we looked.
      return [];
    }
  }
}
