import { failedToStart, type Plan, type Scope, UnreachableError } from 'wireproof';
import { objectAt } from '../../protocol/json.ts';
import { at } from '../../protocol/jsonrpc.ts';
import { META, NEWEST } from '../../protocol/revisions.ts';
import { isWork } from './call.ts';
import { clientScenarios } from './scenarios.ts';
import type { StrictServer } from './server.ts';
import { type Client, visit } from './visit.ts';

/** Puts the name that a client gives itself into the report. */
export function noteIdentity(scope: Scope, message: unknown): void {
  const identity = objectAt(message, 'params', 'clientInfo') ?? objectAt(message, 'params', '_meta', META.clientInfo);
  const { name, version } = identity ?? {};
  if (typeof name === 'string')
    scope.observe('subject', { name, version: typeof version === 'string' ? version : undefined });
}

/** A first visit shows whether the client connects, which eras it may have, and whether it exits by itself. */
export async function planClient(setup: Scope, launch: Omit<Client, 'paceMs' | 'lingers'>): Promise<Plan> {
  const client = { ...launch, paceMs: 0, lingers: false };
  const first = await visit(setup, client, { eras: ['legacy', 'modern'], probe: true });
  if (!first.server.hasBeenReached) {
    const advice = `It should connect to the server that {${client.transport === 'http' ? 'url' : 'command'}} stands for.`;
    if (first.how !== 'exit')
      throw new UnreachableError(`${first.child.commandLine} did not connect before the timeout. ${advice}`);
    const { message } = failedToStart(first.child, { ...first, stderr: first.stderr ?? '' });
    throw new UnreachableError(message.replace('before it answered.', `before it connected. ${advice}`));
  }
  noteIdentity(
    setup,
    first.heard.find((message) => at(message, 'params') !== undefined),
  );
  // More starts would only repeat the silence, or the output that is no message.
  if (first.heard.length === 0) return { scenarios: [] };
  Object.assign(client, { paceMs: first.longestSilenceMs, lingers: first.how !== 'exit' });
  if (!first.heard.some((message) => isWork(at(message, 'method')))) {
    setup.notice('The client used no tool, prompt or resource, so most checks will have nothing to judge.');
  }
  const speaksModern = first.heard.some(
    (message) => at(message, 'params', '_meta', META.protocolVersion) !== undefined,
  );
  const isEnough = ({ agreed }: StrictServer): boolean => agreed !== undefined;
  const { server } =
    speaksModern && !first.server.agreed
      ? await visit(setup, client, { eras: ['legacy'], probe: true }, { isEnough })
      : first;
  // A client that skips the handshake is still a legacy one.
  const revisions = {
    legacy: server.agreed ?? (speaksModern ? undefined : NEWEST.legacy),
    modern: speaksModern ? NEWEST.modern : undefined,
  };
  setup.observe('subject', {
    transport: client.transport,
    revisions: [revisions.modern ?? [], revisions.legacy ?? []].flat(),
  });
  return { scenarios: clientScenarios(client, revisions) };
}
