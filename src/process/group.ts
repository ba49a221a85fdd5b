import { onExit } from 'signal-exit';
import { within } from '../run/deadline.ts';

const GRACE_MS = 500;
const KILL_WAIT_MS = 2000;

/** Signals a process, or a group by its negated id, that may have gone already. */
export function kill(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has gone.
  }
}

/** A process that leads a group of its own, with all that it starts. Whatever still lives when we exit is killed. */
export class ProcessGroup {
  readonly #forget: () => void;
  #live = true;
  #stopped: Promise<void> | undefined;

  constructor(
    readonly leader: number,
    readonly leaderExited: Promise<unknown>,
  ) {
    // A group of its own does not get the terminal's Ctrl-C, so this also covers a signal that ends us.
    this.#forget = onExit(() => this.signal('SIGKILL'));
  }

  signal(signal: NodeJS.Signals): void {
    // Once the group has gone, its number may belong to a stranger.
    if (this.#live) kill(process.platform === 'win32' ? this.leader : -this.leader, signal);
  }

  /** Asks, then insists. Bounded in time, and safe to call again. */
  stop(graceMs = GRACE_MS): Promise<void> {
    this.#stopped ??= (async () => {
      this.signal('SIGTERM');
      await within(this.leaderExited, graceMs);
      this.signal('SIGKILL');
      this.#live = false;
      this.#forget();
      await within(this.leaderExited, KILL_WAIT_MS);
    })();
    return this.#stopped;
  }
}
