import { type Scope, UnreachableError } from 'wireproof';
import { KEY_BYTES, type Psk, SENTINEL, toBase64Url } from '../protocol/keys.ts';
import { offersUnpairedAccess, type Role, versioned } from '../protocol/messages.ts';
import { Attempt } from './attempt.ts';
import { OPENING_MS } from './channel.ts';
import type { Client } from './client.ts';
import { enterSecret } from './entry.ts';
import { question } from './questions.ts';
import { type ConnectOptions, OTHER_SERVER_HINT, type Session } from './session.ts';
import { NotApplicable, trial } from './trial.ts';

// The ways in which a scenario gets the kind of connection that it needs, whatever ran before it.

/** The client's pairing PSK, from a token that is asked for once. No connection should be waiting meanwhile. */
export async function pairingPsk(session: Session, scope: Scope): Promise<Psk | 'skipped' | 'unusable'> {
  const clientId = session.clientId ?? '';
  const known = session.pairingPsks.get(clientId);
  if (known) return known;
  let earlier: Buffer | undefined;
  for (;;) {
    const token = await enterSecret(scope, 'token', earlier && 'That token belongs to another client.');
    session.tokenDeclined = true;
    if (typeof token === 'string') return token === 'skipped' ? token : 'unusable';
    const psk: Psk = { category: 'pr', key: token.subarray(KEY_BYTES) };
    session.keepSecret(psk.key);
    const named = toBase64Url(token.subarray(0, KEY_BYTES));
    // A person may have picked up the wrong leaflet. A hook, or a person who insists, has not.
    if (named !== clientId && scope.prompter.answeredBy === 'present' && !earlier?.equals(token)) {
      earlier = token;
      continue;
    }
    scope.observe('token-names', { named, clientId });
    if (named !== clientId) return 'unusable';
    session.pairingPsks.set(clientId, psk);
    return psk;
  }
}

/** Pairs an open connection by its pairing PSK. The activation that has to follow is left to the caller. */
export async function pairByToken(session: Session, client: Client, psk: Psk): Promise<boolean> {
  // Nothing but an activation may follow the hellos.
  client.activate([], []);
  const attempt = new Attempt(session, client, 'token');
  return (await client.rekey(psk)) && (await attempt.begin()) && attempt.finish();
}

/** Makes sure that the client has been met, so that its identity and its hello are known. */
export async function acquaint(session: Session, scope: Scope): Promise<void> {
  if (!session.hello) (await session.connect(scope)).peer.close();
}

async function ensurePairing(session: Session, scope: Scope): Promise<boolean> {
  const clientId = session.clientId ?? '';
  if (session.pairingWith(clientId)) return true;
  const psk =
    session.pairingPsks.get(clientId) ?? (session.tokenDeclined ? 'skipped' : await pairingPsk(session, scope));
  if (typeof psk === 'string') return false;
  const client = await session.connect(scope, { psk });
  const paired = !client.fellBack && (await finishPairing(session, client));
  client.peer.close();
  return paired;
}

async function finishPairing(session: Session, client: Client): Promise<boolean> {
  const attempt = new Attempt(session, client, 'token');
  if (!(await attempt.begin()) || !(await attempt.finish())) return false;
  client.activate([], []);
  return client.probe();
}

/** A new connection under the long-term PSK, or one that fell back from it. Pairs first if need be. */
export async function connectAsPaired(session: Session, scope: Scope, options?: ConnectOptions): Promise<Client> {
  await requirePairing(session, scope);
  const client = await session.connect(scope, options);
  if (client.psk.category !== 'lt') scope.skip('The client did not keep its pairing from one connection to the next.');
  return client;
}

export async function requirePairing(session: Session, scope: Scope): Promise<void> {
  await acquaint(session, scope);
  if (!(await ensurePairing(session, scope))) {
    scope.skip(
      'wireproof is not paired with the client. Enter its pairing token when asked, or give it through --hook.',
    );
  }
}

/** A Sentinel connection on which unpaired access is as wanted. The person is asked to switch it if need be. */
export async function connectWithAccess(
  session: Session,
  scope: Scope,
  wanted: boolean,
  options?: ConnectOptions,
): Promise<Client> {
  const state = wanted ? 'on' : 'off';
  for (let asked = 0; ; asked++) {
    if (asked > 0 || !session.hello || offersUnpairedAccess(session.hello) === wanted) {
      const client = await session.connect(scope, { psk: SENTINEL, ...options });
      if (client.offersUnpairedAccess === wanted) return client;
      client.peer.close();
    }
    const lead = asked > 0 ? 'The client reports no change.' : undefined;
    const mayAsk = asked === 0 || scope.prompter.answeredBy === 'present';
    if (!mayAsk || !(await scope.prompter.instruct(question(`unpaired-${state}`, lead)))) {
      scope.skip(`It needs unpaired access ${state}, and nobody switched it ${state}.`);
    }
  }
}

/** A connection on which playback may be declared: paired, or else unpaired, or else paired for the purpose. */
export async function connectForPlayback(session: Session, scope: Scope, options?: ConnectOptions): Promise<Client> {
  for (const prepare of [undefined, ensurePairing]) {
    const closed =
      session.hello && !offersUnpairedAccess(session.hello) && !session.pairingWith(session.clientId ?? '');
    if (!prepare && closed) continue;
    if (prepare && !offersUnpairedAccess(session.hello ?? {}) && !(await prepare(session, scope))) break;
    const client = await session.connect(scope, options);
    if (client.mayPlay) return client;
    client.peer.close();
  }
  return connectWithAccess(session, scope, true, options);
}

/** Gives up on a scenario whose connection ended before its first trial. */
export function lostConnection(client: Client): never {
  if (client.goodbye === 'concurrent_attempt') client.scope.skip(OTHER_SERVER_HINT);
  throw new UnreachableError(
    `The client ${client.isOpen ? 'sent no client/state' : 'left'} before the scenario could begin.`,
  );
}

/** Finds out once whether re-handshakes work, so that a client that lacks them is not blamed for what they probe. */
async function calibrate(session: Session, client: Client): Promise<boolean> {
  if (session.habits.rekeys !== undefined) return true;
  await client.catchUp();
  if (!client.isOpen) lostConnection(client);
  const works = await trial(client.scope, 'rekey', {}, () => client.probe());
  if (!client.goodbye) session.habits.rekeys = works;
  else lostConnection(client);
  return works;
}

/** Keeps a scenario supplied with a connection that has handled all that was sent to it. */
export class Stage {
  #client: Client | undefined;

  /** With a role, the connection is for playback and has that role ready. Without, any activation will do. */
  constructor(
    readonly session: Session,
    readonly scope: Scope,
    readonly role?: Role,
    readonly options?: ConnectOptions,
  ) {}

  /** Has the next `client()` connect afresh. */
  leave(): void {
    this.#client?.peer.close();
  }

  async client(): Promise<Client> {
    if (!this.#client || !(await this.#client.probe())) this.#client = await this.#connect();
    const client = this.#client;
    if (
      this.role &&
      !(await client.until('the client to be available', () => client.available, client.within('answer', OPENING_MS)))
    ) {
      this.scope.skip('The client reports that it is not available, so no stream may start.');
    }
    return client;
  }

  async #connect(): Promise<Client> {
    const { session, scope, role } = this;
    if (role && session.hello) requireRole(session, role, session.hello.supported_roles);
    const client = await (role ? connectForPlayback(session, scope) : session.connect(scope, this.options));
    if (role) requireRole(session, role, client.offeredRoles.map(versioned));
    const roles = client.mayPlay ? session.usualRoles(client) : [];
    client.activate(client.mayPlay ? ['playback'] : [], role === 'source' ? [...roles, role] : roles);
    if (!(await session.awaitState(client))) lostConnection(client);
    if (role) requireRole(session, role, [versioned(role)]);
    return (await calibrate(session, client)) ? client : this.#connect();
  }
}

function requireRole(session: Session, role: Role, offered: unknown): void {
  if (!Array.isArray(offered) || !offered.includes(versioned(role)))
    throw new NotApplicable(`The client does not offer ${versioned(role)}.`);
  if (session.silentRoles.has(role)) throw new NotApplicable(`The client sends no ${role} state.`);
}
