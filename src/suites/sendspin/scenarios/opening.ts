import type { Scenario, Scope } from 'wireproof';
import { SENTINEL } from '../protocol/keys.ts';
import { FLOWS } from '../protocol/pairing.ts';
import { connectWithAccess, Stage } from './access.ts';
import type { Client } from './client.ts';
import type { Session } from './session.ts';
import { NotApplicable, scenario, trial } from './trial.ts';

/** A client that starts its clock on a short timer, and not on the activation, shows itself in this time. */
const BEFORE_ACTIVATION_MS = 50;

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
  await scope.pause(BEFORE_ACTIVATION_MS, 'anything that the client sends too early');
  client.activate(client.mayPlay ? ['playback'] : [], client.mayPlay ? session.usualRoles(client) : []);
  // A state that follows a first client/time without waiting for the answer arrives while the answer is held.
  client.holdClock();
  await client.catchUp();
  client.releaseClock();
  await session.awaitState(client);
  if (client.roles.includes('player') && client.available !== undefined) {
    await client.until('client/time', () => client.synchronized, client.within('answer'));
  }
  await client.catchUp();
  noteAnnouncement(session, client);
}

/** Sends an activation that the client has to refuse, and waits for anything that shows what it made of it. */
async function offend(client: Client, name: string, activate: () => void): Promise<void> {
  const answers = client.collect(({ type }) => type !== 'client/time');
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
    scenario('unpaired/off', 'Playback with unpaired access off', async (scope) => {
      const client = await connectWithAccess(session, scope, false, { expectsGoodbye: true });
      await offend(client, 'playback-refused', () =>
        client.activate(['playback'], session.usualRoles(client), undefined, 'unpaired access is off'),
      );
    }),
    scenario('unpaired/inadmissible', 'An activation that no client may accept', async (scope) => {
      if (!faultInjection) throw new NotApplicable('It runs only with --fault-injection.');
      const client = await session.connect(scope, { psk: SENTINEL, expectsGoodbye: true });
      await offend(client, 'inadmissible', () =>
        client.activate(['playback', 'pairing'], [], FLOWS.token, 'this method needs the pairing PSK'),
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
