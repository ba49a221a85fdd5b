import type { Scenario, Scope } from 'wireproof';
import { KeyPair, SENTINEL } from '../protocol/keys.ts';
import type { Activity } from '../protocol/messages.ts';
import { acquaint, connectForPlayback, connectWithAccess, lostConnection, Stage } from './access.ts';
import type { Client } from './client.ts';
import { runningAttempt } from './pairing.ts';
import type { ConnectOptions, Session } from './session.ts';
import { NotApplicable, scenario, trial } from './trial.ts';

const CONTESTED = { expectsGoodbye: true };

/** wireproof plays both servers: itself, and a rival with an identity of its own that the client has never met. */
class Contest {
  readonly #rival: ConnectOptions = { ...CONTESTED, identity: new KeyPair(), psk: SENTINEL };

  constructor(
    readonly session: Session,
    readonly scope: Scope,
  ) {}

  /** Leaves us as the client's last-playback server, and the client free. */
  async prepare(): Promise<void> {
    const { session, scope } = this;
    if (!session.reach.dials)
      throw new NotApplicable('A client that dials chooses among servers as it likes. Use --connect or --browse.');
    await acquaint(session, scope);
    if (session.habits.rekeys === undefined) (await new Stage(session, scope).client()).peer.close();
    (await this.hold(await this.us(), ['playback'])).peer.close();
  }

  us(): Promise<Client> {
    return connectForPlayback(this.session, this.scope, CONTESTED);
  }

  rival(): Promise<Client> {
    return this.session.connect(this.scope, this.#rival);
  }

  playingRival(): Promise<Client> {
    return connectWithAccess(this.session, this.scope, true, this.#rival);
  }

  rivalInPairing(): Promise<Client> {
    return runningAttempt(this.session, this.scope, this.#rival);
  }

  async hold(client: Client, activities: Activity[]): Promise<Client> {
    client.activate(activities, []);
    return (await client.probe()) ? client : lostConnection(client);
  }

  /** The newcomer's first activation decides. Waits until one of the two has been sent away. */
  async decide(holder: Client, newcomer: Client, activities: Activity[]): Promise<void> {
    await trial(this.scope, 'contest', { holder: holder.id, newcomer: newcomer.id }, async () => {
      newcomer.activate(activities, []);
      const ended = Promise.race([holder.peer.ended, newcomer.peer.ended]);
      await this.scope.wait('one of the two connections to end', ended, newcomer.within('close'));
      for (const client of [holder, newcomer]) await client.catchUp();
    });
  }
}

const CONTESTS: [id: string, title: string, run: (contest: Contest) => Promise<[Client, Client, Activity[]]>][] = [
  [
    'idle-against-playback',
    'An idle server meets a playing one',
    async (c) => [await c.hold(await c.us(), ['playback']), await c.rival(), []],
  ],
  [
    'playback-against-idle',
    'A playing server meets an idle one',
    async (c) => [await c.hold(await c.rival(), []), await c.us(), ['playback']],
  ],
  [
    'playback-against-playback',
    'Two playing servers meet',
    async (c) => [await c.hold(await c.playingRival(), ['playback']), await c.us(), ['playback']],
  ],
  [
    'idle-against-last',
    'An idle server meets the one that played last',
    async (c) => [await c.hold(await c.us(), []), await c.rival(), []],
  ],
  [
    'last-against-idle',
    'The server that played last meets an idle one',
    async (c) => [await c.hold(await c.rival(), []), await c.us(), []],
  ],
  [
    'playback-against-pairing',
    'A playing server meets a pairing attempt',
    async (c) => [await c.rivalInPairing(), await c.us(), ['playback']],
  ],
];

export function admissionScenarios(session: Session): Scenario[] {
  return CONTESTS.map(([id, title, arrange]) =>
    scenario(`admission/${id}`, title, async (scope) => {
      const contest = new Contest(session, scope);
      await contest.prepare();
      await contest.decide(...(await arrange(contest)));
    }),
  );
}
