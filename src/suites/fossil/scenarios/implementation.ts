import { type Folder, type Launch, runCommand } from 'wireproof';
import { type Adapter, fillCommand, fillWord, type Operation, uses, type Values } from '../adapter/operations.ts';
import { changesBetween } from '../fixtures/histories.ts';
import type { Files } from '../protocol/names.ts';
import { type Notes, type Server, wordsOf } from './notes.ts';

export const USER = 'tester';

const PROXY_VARIABLES = ['http_proxy', 'HTTP_PROXY', 'all_proxy', 'ALL_PROXY'];

/** Keeps a subject that hangs from costing a timeout in every scenario. An operation that has worked is always tried. */
export class Patience {
  readonly #stalled = new Set<Operation>();
  readonly #worked = new Set<Operation>();

  note(operation: Operation, timedOut: boolean): void {
    (timedOut ? this.#stalled : this.#worked).add(operation);
  }

  /** The operation whose timeout makes this one not worth trying. */
  obstacle(operation: Operation): Operation | undefined {
    if (this.#worked.size === 0) return [...this.#stalled][0];
    return this.#stalled.has(operation) && !this.#worked.has(operation) ? operation : undefined;
  }
}

export interface Subject {
  adapter: Adapter;
  /** The value of `{fossil}`. */
  fossil: string;
  patience: Patience;
}

/** One repository of the subject, with its working folder, driven through the adapter. */
export class Implementation {
  readonly #subject: Subject;
  readonly #notes: Notes;
  readonly #home: Folder;
  readonly dir: Folder;
  #committed: Files = new Map();

  constructor(subject: Subject, notes: Notes, scratch: Folder) {
    this.#subject = subject;
    this.#notes = notes;
    this.#home = scratch.child('subject');
    this.dir = this.#home.child('work');
  }

  /** Runs an operation, and gives its result: the file `{output}`, or else what its last command printed. */
  async run(operation: Operation, values: Values = {}, mayFail = false): Promise<Buffer | undefined> {
    const { adapter } = this.#subject;
    const launches = this.#launches(operation, values);
    this.#home.remove('output');
    let printed: Buffer | undefined;
    for (const launch of launches) {
      printed = await this.#finish(operation, launch, mayFail);
      if (!printed) return undefined;
    }
    return uses(adapter, operation, 'output') ? this.#home.read('output') : printed;
  }

  /** Like `run`, with each input written to a file whose path is the placeholder's value. */
  convert(
    operation: Operation,
    inputs: Record<string, Buffer>,
    values: Values = {},
    mayFail = false,
  ): Promise<Buffer | undefined> {
    const paths = Object.entries(inputs).map(([name, content]) => [name, this.#home.write(name, content)]);
    return this.run(operation, { ...values, ...Object.fromEntries(paths) }, mayFail);
  }

  /** Makes the working folder hold these files, and commits them, on a new branch if one is named. */
  async commit(message: string, files: Files, branch?: string): Promise<void> {
    const { changed, removed } = changesBetween(this.#committed, files);
    for (const path of removed) this.dir.remove(path);
    if (removed.length > 0) await this.run('remove', { files: removed });
    for (const [path, content] of files) if (changed.includes(path)) this.dir.write(path, content);
    await this.run(branch ? 'branch' : 'commit', { message, files: changed, ...(branch && { branch }) });
    this.#committed = files;
  }

  async checkOut(branch: string, expected: Files): Promise<void> {
    await this.run('checkout', { branch });
    this.#committed = expected;
  }

  async serve(): Promise<Server> {
    // The port is not known until the server starts, so only the last command can have it.
    for (const launch of this.#launches('serve', {}).slice(0, -1)) await this.#finish('serve', launch, false);
    const launchOn = (port: number): Launch => this.#launches('serve', { port: `${port}` }).at(-1) as Launch;
    return this.#notes.server('subject', launchOn);
  }

  async #finish(operation: Operation, launch: Launch, mayFail: boolean): Promise<Buffer | undefined> {
    const result = await runCommand(this.#notes.scope, launch);
    if (operation !== 'serve') this.#subject.patience.note(operation, result.timedOut);
    const printsResult = ['rewrite', 'create-delta', 'apply-delta', 'read'].includes(operation);
    const said = wordsOf(`${printsResult ? '' : result.stdout.subarray(-1e5)}${result.stderr}`);
    this.#notes.command('subject', operation, result, said, mayFail || undefined);
    return result.code === 0 ? result.stdout : undefined;
  }

  #launches(operation: Operation, given: Values): Launch[] {
    const { adapter, fossil, patience } = this.#subject;
    const stalled = patience.obstacle(operation);
    if (stalled) this.#notes.scope.skip(`The subject's ${stalled} ran out of time in another scenario.`);
    const home = this.#home.path;
    const places = { dir: this.dir.path, repo: this.#home.at('repository.fossil'), output: this.#home.at('output') };
    const values = { ...places, user: USER, here: adapter.folder, fossil, ...given };
    // HOME stays as it is: compilers and version managers that launch the subject keep their files there.
    const env = {
      ...Object.fromEntries(PROXY_VARIABLES.map((name) => [name, undefined])),
      ...{ FOSSIL_HOME: home, FOSSIL_USER: undefined, TMPDIR: home, USER },
      ...Object.fromEntries(Object.entries(adapter.env).map(([name, value]) => [name, fillWord(value, values)])),
    };
    // A clone that is told its folder makes it, and may refuse one that exists.
    const makesFolder = operation === 'clone' && uses(adapter, 'clone', 'dir');
    if (makesFolder) this.dir.remove('.');
    const cwd = makesFolder ? home : this.dir.path;
    return (adapter.operations[operation] ?? []).map((command) => ({
      command: fillCommand(command, values),
      cwd,
      env,
    }));
  }
}
