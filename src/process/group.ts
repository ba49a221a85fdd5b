import { within } from '../run/deadline.ts';

const GRACE_MS = 500;
const KILL_WAIT_MS = 2000;

const liveGroups = new Set<number>();

function killLiveGroups(): void {
  for (const leader of liveGroups) signalGroup(leader, 'SIGKILL');
}

/** Signals a process, or a group by its negated id, that may have gone already. */
export function kill(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has gone.
  }
}

function signalGroup(leader: number, signal: NodeJS.Signals): void {
  kill(process.platform === 'win32' ? leader : -leader, signal);
}

/** A process that leads a group of its own, with all that it starts. Whatever still lives when we exit is killed. */
export class ProcessGroup {
  #stopped: Promise<void> | undefined;

  constructor(
    readonly leader: number,
    readonly leaderExited: Promise<unknown>,
  ) {
    if (liveGroups.size === 0) process.on('exit', killLiveGroups);
    liveGroups.add(leader);
  }

  signal(signal: NodeJS.Signals): void {
    // Once the group has gone, its number may belong to a stranger.
    if (liveGroups.has(this.leader)) signalGroup(this.leader, signal);
  }

  /** Asks, then insists. Bounded in time, and safe to call again. */
  stop(graceMs = GRACE_MS): Promise<void> {
    this.#stopped ??= (async () => {
      this.signal('SIGTERM');
      await within(this.leaderExited, graceMs);
      this.signal('SIGKILL');
      liveGroups.delete(this.leader);
      if (liveGroups.size === 0) process.off('exit', killLiveGroups);
      await within(this.leaderExited, KILL_WAIT_MS);
    })();
    return this.#stopped;
  }
}
