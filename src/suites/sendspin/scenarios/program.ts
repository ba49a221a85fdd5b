import { describeExit, type Exit, failedToStart, launch, type Scope, type Subprocess } from 'wireproof';
import { withoutPossibleSecrets } from '../protocol/secrets.ts';

const masked = (exit: Exit): Exit => ({ ...exit, stderr: withoutPossibleSecrets(exit.stderr) });

/** A client that we launch. It lasts the whole run, since it has to remember pairings from scenario to scenario. */
export class Program {
  #child: Subprocess | undefined;
  #exit: Exit | undefined;

  constructor(
    readonly setup: Scope,
    readonly command: readonly string[],
  ) {}

  get running(): boolean {
    return Boolean(this.#child) && !this.#exit;
  }

  /** Settles, with nothing, when the program is not running. */
  async ended(): Promise<undefined> {
    await this.#child?.exited;
  }

  async start(url: string): Promise<void> {
    const child = await launch(this.setup, { command: this.command.map((word) => word.replaceAll('{url}', url)) });
    child.stdout.resume();
    this.#child = child;
    this.#exit = undefined;
    void child.exited.then((exit) => {
      if (this.#child !== child) return;
      this.#exit = masked(exit);
      if (exit.code !== 0) this.setup.observe('client-exit', { ending: describeExit(exit), stderr: this.#exit.stderr });
    });
  }

  async stop(): Promise<void> {
    const child = this.#child;
    this.#child = undefined;
    await child?.stop();
  }

  /** Throws if the program has ended by itself. */
  requireRunning(): void {
    if (this.#child && this.#exit) throw failedToStart(this.#child, this.#exit);
  }
}
