/** The manners that change what the server says. Those that change how it travels belong to each transport. */
import { objectAt } from '../../protocol/json.ts';
import { isId, type JsonObject, notification } from '../../protocol/jsonrpc.ts';
import { ABSENT, Breach } from '../../protocol/probes.ts';
import { ClientBreach, type Manner } from '../../protocol/visits.ts';
import type { Call } from './call.ts';

interface Mannered {
  has(manner: Manner): boolean;
}

const LONG_TEXT = 'A long line. '.repeat(16_000);
const PING_PATIENCE_MS = 1000;

export function dress(server: Mannered, response: JsonObject | undefined): JsonObject | undefined {
  const result = objectAt(response, 'result');
  // An empty result is meant to stay empty.
  if (!result || Object.keys(result).length === 0) return response;
  const dressed = { ...result };
  const first = objectAt(result, 'tools', 0);
  if (server.has('long') && first?.name === 'echo') dressed.tools = [{ ...first, description: LONG_TEXT }];
  if (server.has('extraFields')) {
    dressed.wireproofExtra = { of: 'a later revision' };
    if (result.capabilities) dressed.capabilities = { ...result.capabilities, wireproofExtra: {} };
  }
  return { ...response, result: dressed };
}

/** Sends what comes ahead of a response in the legacy era. */
export async function precede(server: Mannered, call: Call): Promise<void> {
  const tell = (name: string, params: JsonObject, deliberate?: string): Promise<void> =>
    call.channel.send(notification(`notifications/${name}`, params), deliberate);
  if (server.has('notifications')) {
    const progressToken = call.meta('progressToken');
    await tell('message', { level: 'emergency', logger: 'wireproof', data: { note: 'Only a test.' } });
    if (isId(progressToken)) await tell('progress', { progressToken, progress: 0.5 });
    if (call.declares('elicitation', 'url') && call.guest.revision === '2025-11-25') {
      await tell('elicitation/complete', { elicitationId: ABSENT.id }, ClientBreach.unknownElicitation);
    }
  }
  if (server.has('unknownCancel')) await tell('cancelled', { requestId: ABSENT.id }, Breach.badCancel);
  if (server.has('lateCancel')) {
    const requestId = `late-${call.guest.askedIds.size}`;
    await call.ask('ping', undefined, { id: requestId, mayTakeLong: true, timeoutMs: PING_PATIENCE_MS });
    await tell('cancelled', { requestId }, Breach.badCancel);
  }
}

/** Where to divide a write: inside its first character of several bytes, and just before its end. */
export function cutsOf(bytes: Buffer): number[] {
  const inside = bytes.findIndex((byte) => byte >= 0xc0) + 1;
  return [inside || bytes.length >> 1, bytes.length - 1];
}
