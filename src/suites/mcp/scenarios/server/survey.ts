/** Finds out which revisions a server offers, whatever it does with a request that it does not know. */

import { type Scope, tool, UnreachableError } from 'wireproof';
import { mediaType } from '../../protocol/frames.ts';
import { listAt, objectAt } from '../../protocol/json.ts';
import { at, type JsonObject } from '../../protocol/jsonrpc.ts';
import { eraOf, isRevision, META, NEWEST, type Revision } from '../../protocol/revisions.ts';
import { Client, unlessGone } from './client.ts';
import { greeted } from './connect.ts';
import type { SseChannel } from './http-channel.ts';
import type { Head } from './http-wire.ts';
import { HttpServer, type Opening, type Server } from './subject.ts';

export interface Offer {
  revision: Revision;
  capabilities: unknown;
  info: unknown;
}

export interface Survey {
  legacy?: Offer;
  modern?: Offer;
  /** The server wants credentials that we were not given. */
  isLocked?: boolean;
}

/** How long the probe has to itself before a plain handshake is tried beside it. */
const HEAD_START_MS = 1500;
/** How much longer it is waited for once the server has shown that it can answer. */
const GRACE_MS = 1500;

function legacyOffer(response: unknown): Offer | undefined {
  const { protocolVersion: revision, capabilities, serverInfo: info } = objectAt(response, 'result') ?? {};
  return isRevision(revision) && eraOf(revision) === 'legacy' ? { revision, capabilities, info } : undefined;
}

function modernOffer(response: unknown): Offer | undefined {
  const result = objectAt(response, 'result');
  const isModern = listAt(result, 'supportedVersions').includes(NEWEST.modern) || result?.resultType !== undefined;
  if (!isModern) return undefined;
  return { revision: NEWEST.modern, capabilities: result?.capabilities, info: at(result, '_meta', META.serverInfo) };
}

const HELLO = { protocolVersion: NEWEST.legacy, capabilities: {}, clientInfo: tool };

/** Sends `server/discover`, and over stdio `initialize` behind it, so that an older server is known from one start. */
async function probe(client: Client): Promise<Survey> {
  const waitFor = (what: string, arrival: Promise<unknown>, timeoutMs?: number): Promise<unknown> =>
    client.scope.wait(what, arrival, { conn: client.channel.conn, timeoutMs });
  const sent = [client.start('server/discover')];
  client.revision = NEWEST.legacy;
  if (!client.http) sent.push(client.start('initialize', HELLO));
  if (await waitFor('an answer to the probe', Promise.race(sent.map(({ arrival }) => arrival)))) {
    await waitFor('its other answer', Promise.all(sent.map(({ arrival }) => arrival)), GRACE_MS / 3);
  }
  return { modern: modernOffer(sent[0]?.response), legacy: legacyOffer(sent[1]?.response) };
}

/** The probe, on a connection of its own. Some older servers exit or hang on it. */
function startProbe(scope: Scope, server: Server): { found: Promise<Survey>; giveUp(): Promise<Survey> } {
  const opened = server.open(scope, { probe: true });
  const found = opened.then(async (channel) => {
    const survey = await unlessGone(() => probe(new Client(scope, channel, NEWEST.modern, {})));
    await channel.close();
    return survey ?? {};
  });
  // Whoever waits for it hears of a failure.
  found.catch(() => {});
  return { found, giveUp: () => opened.then((channel) => channel.close()).then(() => found) };
}

interface Handshake {
  client: Client;
  response: JsonObject | undefined;
  head: Head | undefined;
}

async function handshake(scope: Scope, server: Server, revision: Revision, opening?: Opening): Promise<Handshake> {
  const greet = (opened: Client): Promise<JsonObject | undefined> =>
    opened.wait(opened.start('initialize', { ...HELLO, protocolVersion: revision }));
  const { client, greeting } = await greeted(scope, { server, revision }, { opening, greet });
  const posted = client.http?.lastPosted;
  await client.channel.close();
  return { client, response: greeting, head: await posted?.head };
}

async function probeAndHandshake(scope: Scope, server: Server): Promise<Survey & { plain?: Handshake }> {
  let probing = server.allowsOverlap && !server.mayInstall ? startProbe(scope, server) : undefined;
  if (probing && !(server instanceof HttpServer)) {
    const early = await scope.wait('the probe', probing.found, {
      timeoutMs: Math.min(HEAD_START_MS, scope.timeoutMs / 4),
    });
    if (early?.legacy) return early;
    // A spare may hold a lock that the probe needed, or slow its start. A probe that has ended is then made again.
    if (!early?.modern && (await server.stopSpares?.()) && early) probing = undefined;
  }

  const began = performance.now();
  const plain = await handshake(scope, server, NEWEST.legacy);
  if (plain.response || plain.head || plain.client.channel.end?.by === 'subject') {
    probing ??= startProbe(scope, server);
    await scope.wait('the probe', probing.found, { timeoutMs: GRACE_MS + 2 * (performance.now() - began) });
  }
  const probed = await probing?.giveUp();
  return { modern: probed?.modern, legacy: legacyOffer(plain.response) ?? probed?.legacy, plain };
}

/** A modern server that lacks `server/discover` still shows itself by how it answers another request. */
async function undiscoverable(scope: Scope, server: Server): Promise<Offer | undefined> {
  const client = new Client(scope, await server.open(scope, { probe: true }), NEWEST.modern, {});
  const offer = modernOffer(await unlessGone(() => client.wait(client.start('tools/list'))));
  await client.channel.close();
  return offer && { ...offer, capabilities: { tools: {} } };
}

async function surveyOverHttp(scope: Scope, server: HttpServer, { status, headers }: Head): Promise<Survey> {
  const { url } = server.endpoint;
  if (status === 401 && !server.hasCredentials) return { isLocked: true };
  if (status === 401 || status === 403)
    throw new UnreachableError(`${url} refused us with HTTP ${status}. Check --header.`);
  if (status >= 300 && status < 400) {
    throw new UnreachableError(
      `${url} redirects to ${headers.location}, which is not followed. Give that address as --url.`,
    );
  }
  if ([400, 404, 405].includes(status)) {
    server.transport = 'sse';
    const { client, response } = await handshake(scope, server, NEWEST.legacy);
    if ((client.channel as SseChannel).isStream) return { legacy: legacyOffer(response) };
  } else if (status < 300 && mediaType(headers) !== 'text/html') return {};
  throw new UnreachableError(
    `${url} answered initialize with HTTP ${status} and no JSON-RPC response. Is that the MCP endpoint?`,
  );
}

export async function survey(scope: Scope, server: Server): Promise<Survey> {
  const { plain, ...found } = await probeAndHandshake(scope, server);
  if (found.legacy || found.modern || !plain) return found;
  const { client, response, head } = plain;
  if (response) return { modern: response.error ? await undiscoverable(scope, server) : undefined };
  if (head && server instanceof HttpServer) return surveyOverHttp(scope, server, head);
  if (client.channel.end?.by === 'subject' && !client.hasHeard) throw server.unreachable(client.channel);
  return {};
}

/** Those of these legacy revisions that the server agrees to. */
export async function agreedAmong(scope: Scope, server: Server, revisions: Revision[]): Promise<Offer[]> {
  const handshakes = await Promise.all(
    revisions.map((revision) => handshake(scope, server, revision, { probe: true })),
  );
  const offers = handshakes.map(({ response }) => legacyOffer(response));
  return offers.filter((offer, index): offer is Offer => offer?.revision === revisions[index]);
}
