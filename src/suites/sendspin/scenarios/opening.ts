import type { Scenario, Scope } from 'wireproof';
import { SENTINEL } from '../protocol/keys.ts';
import { isPairingMessage } from '../protocol/messages.ts';
import { FLOWS } from '../protocol/pairing.ts';
import { connectWithAccess, Stage } from './access.ts';
import type { Client } from './client.ts';
import type { Session } from './session.ts';
import { NotApplicable, scenario, trial } from './trial.ts';

/** How long a step of ours is held back, so that a client that goes by a short timer instead shows itself. */
const EARLY_MS = 40;
const FIRST_WORD_MS = 2000;

function noteAnnouncement(session: Session, client: Client): void {
  // One machine can run several clients, so the name has to match as well as the address.
  const own = session.reach
    .announcing?.()
    .find(
      ({ txt, addresses }) =>
        txt?.name === client.hello?.name &&
        addresses.some((address) => client.peer.link.address.includes(`${address}:`)),
    );
  if (own) client.scope.observe('announces-too', { instance: own.name });
}

async function opening(session: Session, scope: Scope): Promise<void> {
  const client = await session.tryToConnect(scope);
  if (!client?.isOpen) return;
  await scope.pause(EARLY_MS, 'anything that the client sends too early');
  client.activate(client.mayPlay ? ['playback'] : [], client.mayPlay ? session.usualRoles(client) : []);
  // A state that follows a first client/time without waiting for the answer arrives while the answer is held.
  client.holdClock();
  const said = client.collect(({ type }) => type === 'client/time' || type === 'client/state');
  const briefly = { timeoutMs: Math.min(FIRST_WORD_MS, scope.timeoutMs) };
  if (client.roles.length > 0 && (await client.until('client/time or client/state', () => said.length > 0, briefly))) {
    await client.until('a state that does not wait for the time', () => client.available, { timeoutMs: EARLY_MS });
    await client.catchUp();
  }
  client.releaseClock();
  if ((await session.awaitState(client)) && client.roles.includes('player')) {
    await client.until('client/time', () => client.synchronized, briefly);
  }
  await client.catchUp();
  noteAnnouncement(session, client);
}

/** Sends an activation that the client has to refuse, and waits for the refusal, whatever comes before it. */
async function offend(client: Client, name: string, activate: () => void): Promise<void> {
  const answers = client.collect(({ type }) => type === 'client/goodbye' || isPairingMessage(type));
  await trial(client.scope, name, { unpairedAccess: client.offersUnpairedAccess }, async () => {
    activate();
    await client.until('a refusal', () => answers.length > 0, client.within('answer'));
    await client.catchUp();
    if (answers[0]?.type !== 'pair/abort') return;
    client.activate([], []);
    await client.catchUp();
  });
}

export function openingScenario(session: Session): Scenario {
  return scenario('opening', 'The opening exchange', (scope) => opening(session, scope));
}

export function unpairedScenarios(session: Session, faultInjection: boolean): Scenario[] {
  return [
    scenario('unpaired/inadmissible', 'An activation that no client may accept', async (scope) => {
      if (!faultInjection) throw new NotApplicable('It runs only with --fault-injection.');
      const options = { psk: SENTINEL, expectsGoodbye: true };
      const inadmissible = (client: Client): Promise<void> =>
        offend(client, 'inadmissible', () =>
          client.activate(['playback', 'pairing'], [], FLOWS.token, 'this method needs the pairing PSK'),
        );
      // The right refusal depends on the setting, so it is tried as it stands and then with unpaired access off.
      const client = await session.connect(scope, options);
      await inadmissible(client);
      client.peer.close();
      if (client.offersUnpairedAccess) await inadmissible(await connectWithAccess(session, scope, false, options));
    }),
    scenario('unpaired/off', 'Playback with unpaired access off', async (scope) => {
      const client = await connectWithAccess(session, scope, false, { expectsGoodbye: true });
      await offend(client, 'playback-refused', () =>
        client.activate(['playback'], session.usualRoles(client), undefined, 'unpaired access is off'),
      );
    }),
    scenario('unpaired/on', 'Playback with unpaired access on', async (scope) => {
      const client = await connectWithAccess(session, scope, true);
      await trial(scope, 'playback-accepted', {}, async () => {
        client.activate(['playback'], session.usualRoles(client));
        await session.awaitState(client);
      });
    }),
    scenario('unpaired/unpair', 'server/unpair on an unpaired session', async (scope) => {
      const client = await new Stage(session, scope, undefined, { psk: SENTINEL }).client();
      await trial(scope, 'stray-unpair', {}, () => {
        client.send('server/unpair', {}, 'the session is not paired');
        return client.probe();
      });
    }),
  ];
}
