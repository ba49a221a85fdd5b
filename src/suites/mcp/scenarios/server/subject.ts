import {
  failedToStart,
  isSecretName,
  type Launch,
  type Link,
  launch,
  type Scope,
  secretsInUrl,
  stdioLink,
  UnreachableError,
} from 'wireproof';
import type { ConnectionFacts, Transport } from '../../protocol/frames.ts';
import { type Channel, StdioChannel } from './channel.ts';
import { SseChannel, StreamableChannel } from './http-channel.ts';
import type { Endpoint } from './http-wire.ts';

export type Opening = Omit<ConnectionFacts, 'subject' | 'transport'>;

/** A server under test, and the way to a fresh connection with it. */
export interface Server {
  /** Whether a second connection may be opened while one is open. */
  readonly allowsOverlap: boolean;
  /** Its first start may install it, and two installs at once can spoil each other. */
  readonly mayInstall?: boolean;
  readonly transport: Transport;
  open(scope: Scope, opening?: Opening): Promise<Channel>;
  /** Starts programs for later connections now, so that their start overlaps the survey. */
  startAhead?(owner: Scope, count: number): void;
  /** Stops those that are still unused, and says whether there were any. */
  stopSpares?(): Promise<boolean>;
  /** Called when a connection ended before the server spoke. Says whether another try could go better. */
  mayRetry(channel: Channel): boolean;
  /** Why such a connection could not be used. */
  unreachable(channel: Channel): UnreachableError;
}

interface Running {
  link: Link;
  stop(): Promise<unknown>;
}

export type Starter = (scope: Scope) => Promise<Running>;

export function programStarter(options: Launch): Starter {
  return async (scope) => {
    const child = await launch(scope, options);
    return { link: stdioLink(child), stop: () => child.stop() };
  };
}

const INSTALLER = /(^|[\\/])(npx|npm|pnpm|pnpx|yarn|bunx|deno|uvx?|pipx|docker|podman|dnx|dotnet|go|cargo)(\.\w+)?$/;

/** A program that is started anew for each connection. */
export class StdioServer implements Server {
  readonly transport = 'stdio';
  readonly #start: Starter;
  readonly #live = new Set<Promise<void>>();
  readonly #alone = new WeakSet<Channel>();
  readonly #spares: Promise<Running>[] = [];
  readonly mayInstall: boolean;
  allowsOverlap: boolean;

  constructor(start: Starter, allowsOverlap: boolean, command: readonly string[] = []) {
    this.#start = start;
    this.allowsOverlap = allowsOverlap;
    this.mayInstall = command.slice(0, 3).some((word) => INSTALLER.test(word));
  }

  startAhead(owner: Scope, count: number): void {
    if (!this.allowsOverlap || this.mayInstall) return;
    this.#spares.push(...Array.from({ length: count }, () => this.#start(owner)));
    // Whoever takes a spare hears of its failure to start.
    for (const spare of this.#spares) spare.catch(() => {});
  }

  async stopSpares(): Promise<boolean> {
    const stopped = await Promise.allSettled(this.#spares.splice(0).map(async (spare) => (await spare).stop()));
    return stopped.length > 0;
  }

  async open(scope: Scope, opening: Opening = {}): Promise<Channel> {
    if (!this.allowsOverlap) await this.stopSpares();
    while (!this.allowsOverlap && this.#live.size > 0) await Promise.all(this.#live);
    const isAlone = !this.allowsOverlap;
    let release = (): void => {};
    const life = new Promise<void>((resolve) => {
      release = () => resolve(void this.#live.delete(life));
    });
    this.#live.add(life);
    scope.defer(release);
    const { link, stop } = await (this.#spares.shift() ?? this.#start(scope));
    scope.defer(stop);
    const facts: ConnectionFacts = { subject: 'server', transport: 'stdio', ...opening };
    const channel = new StdioChannel(scope, link, facts, () => stop().then(release));
    if (isAlone) this.#alone.add(channel);
    return channel;
  }

  /** A server that holds a port or a lock ends when it is started twice, so from now on it is started once at a time. */
  mayRetry(channel: Channel): boolean {
    this.allowsOverlap = false;
    return !this.#alone.has(channel);
  }

  unreachable(channel: Channel): UnreachableError {
    const { link } = (channel as StdioChannel).peer;
    const { stderr = '', ...end } = channel.end ?? { by: 'subject' };
    if (end.code === undefined && !end.signal)
      return new UnreachableError(`${link.address} did not answer: ${end.reason}.`);
    return failedToStart({ commandLine: link.address }, { ...end, stderr });
  }
}

export class HttpServer implements Server {
  readonly allowsOverlap = true;
  transport: 'http' | 'sse' = 'http';

  constructor(readonly endpoint: Endpoint) {}

  get hasCredentials(): boolean {
    const { url, headers } = this.endpoint;
    return Object.keys(headers).some(isSecretName) || secretsInUrl(url).length > 0;
  }

  async open(scope: Scope, opening: Opening = {}): Promise<Channel> {
    const facts: ConnectionFacts = { subject: 'server', transport: this.transport, ...opening };
    if (this.transport === 'http') return new StreamableChannel(scope, this.endpoint, facts);
    const channel = new SseChannel(scope, this.endpoint, facts);
    if (!(await channel.connect())) await channel.close();
    return channel;
  }

  mayRetry(): boolean {
    return false;
  }

  unreachable(channel: Channel): UnreachableError {
    return new UnreachableError(
      `Cannot reach ${this.endpoint.url}: ${channel.end?.reason ?? 'it named no address of its own to post to'}.`,
    );
  }
}
