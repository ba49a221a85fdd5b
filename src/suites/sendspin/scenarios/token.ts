import type { Scope } from 'wireproof';
import { KEY_BYTES, type Psk, SENTINEL, toBase64Url } from '../protocol/keys.ts';
import { Attempt } from './attempt.ts';
import type { Client } from './client.ts';
import { enterSecret } from './entry.ts';
import type { ConnectOptions, Session } from './session.ts';

/** The pairing PSK in the client's token. */
async function askForToken(session: Session, { scope, clientId }: Client): Promise<Psk | 'skipped' | 'unusable'> {
  let earlier: Buffer | undefined;
  for (;;) {
    const token = await enterSecret(scope, 'token', earlier && 'That token belongs to another client.');
    if (typeof token === 'string') return token === 'skipped' ? token : 'unusable';
    const key = token.subarray(KEY_BYTES);
    const named = toBase64Url(token.subarray(0, KEY_BYTES)) === clientId;
    // Neither half is recorded, since a client that swaps them has its PSK in the first.
    const swapped = toBase64Url(key) === clientId;
    if (!swapped) session.keepSecret(key);
    // A person may have picked up the wrong leaflet. A hook, or a person who insists, has not.
    if (named || swapped || scope.prompter.answeredBy !== 'present' || earlier?.equals(token)) {
      scope.observe('token-names', { named, swapped });
      return named ? { category: 'pr', key } : 'unusable';
    }
    earlier = token;
  }
}

/**
 * A connection to keep while the token is asked for. It is activated, since one that is not lasts only 30 s. Keeping it
 * matters for a launched client, which may have a new identity and a new token each time that it starts.
 */
export async function connectForToken(session: Session, scope: Scope, options?: ConnectOptions): Promise<Client> {
  const client = await session.connect(scope, { ...options, psk: SENTINEL, expectsGoodbye: true });
  client.activate(client.mayPlay ? ['playback'] : [], []);
  await client.catchUp();
  return client;
}

/** Gives a connection under the new long-term PSK. The activation that has to follow is left to the caller. */
export async function pairByToken(session: Session, waiting: Client): Promise<Client | 'skipped' | 'failed'> {
  const { scope, clientId } = waiting;
  const psk = session.pairingPsks.get(clientId) ?? (await askForToken(session, waiting));
  if (typeof psk === 'string') return psk === 'skipped' ? psk : 'failed';
  session.pairingPsks.set(clientId, psk);
  // A client that another server holds has sent our idle connection away, but admits one that begins with pairing.
  const client = waiting.isOpen ? waiting : await session.connect(scope, { psk });
  if (client.clientId !== clientId) return 'skipped';
  const keyed = client === waiting ? await client.rekey(psk) : !client.fellBack;
  const attempt = new Attempt(session, client, 'token');
  return keyed && (await attempt.begin()) && (await attempt.finish()) ? client : 'failed';
}
