import type { Scenario, Scope } from 'wireproof';
import { COLOUR_NAMES, COLOURS } from '../media/image.ts';
import { serverTime } from '../protocol/codec.ts';
import { TIMED_HEADER_BYTES, timedFrame, VISUALIZER_IDS } from '../protocol/framing.ts';
import {
  CONTROLLER_COMMANDS,
  fieldsOf,
  itemsOf,
  type Payload,
  type Role,
  rolesIn,
  type VisualizerType,
} from '../protocol/messages.ts';
import { acquaint, Stage } from './access.ts';
import { type Client, CONTROLS } from './client.ts';
import { question } from './questions.ts';
import type { Session } from './session.ts';
import { askSenses, NotApplicable, scenario, trial } from './trial.ts';

const TITLES = ['Amber Harbour', 'Copper Meadow', 'Silver Orchard', 'Violet Summit'];
const SCHEDULED_US = 15_000_000;
const MOST_BINS = 4096;
const FRAMES_A_SECOND = 20;
const VISUAL_LEAD_US = 50_000;
export const NOTHING = 'nothing';

/** Sends a role's states in turn, as one trial. */
function sendStates(client: Client, role: Role, states: Payload[]): Promise<boolean> {
  return trial(client.scope, role, {}, () => {
    for (const state of states) client.send('server/state', { [role]: state });
    return client.probe();
  });
}

/** A little in the past, so that a client whose clock is slightly off still takes it as present. */
export const justNow = (): number => serverTime() - 100_000;

export function track(title: string): Payload {
  return {
    timestamp: justNow(),
    title,
    artist: 'Zoë & the "Naïve" 楽団 🎧',
    album_artist: 'Various',
    album: '<b>Proofs</b>',
    year: 1999,
    track: 7,
    progress: { track_progress: 30_000, track_duration: 180_000, playback_speed: 1000 },
  };
}

async function metadata(session: Session, scope: Scope): Promise<void> {
  const client = await new Stage(session, scope, 'metadata').synchronizedClient();
  const title = scope.random.pick(TITLES);
  const live = {
    timestamp: justNow(),
    title: 'Radio',
    progress: { track_progress: 0, track_duration: 0, playback_speed: 0 },
  };
  const scheduled = { timestamp: serverTime() + SCHEDULED_US, title: 'Not yet' };
  if (!(await sendStates(client, 'metadata', [live, { timestamp: justNow() }, scheduled, track(title)]))) return;
  await askSenses(scope, 'metadata', {
    id: 'title',
    choices: [...TITLES, NOTHING],
    expected: title,
    about: 'the title',
  });
}

async function color(session: Session, scope: Scope): Promise<void> {
  const client = await new Stage(session, scope, 'color').synchronizedClient();
  const name = scope.random.pick(COLOUR_NAMES);
  const primary = COLOURS[name];
  const [dark, light] = [
    primary.map((part) => Math.round(part / 4)),
    primary.map((part) => 255 - Math.round((255 - part) / 3)),
  ];
  const palette = {
    primary,
    accent: primary,
    background_dark: dark,
    on_light: dark,
    background_light: light,
    on_dark: light,
  };
  const states = [
    { timestamp: justNow() },
    { timestamp: serverTime() + SCHEDULED_US, primary: [0, 0, 0] },
    { timestamp: justNow(), ...palette },
  ];
  if (!(await sendStates(client, 'color', states))) return;
  await askSenses(scope, 'color', {
    id: 'colour',
    choices: [...COLOUR_NAMES, NOTHING],
    expected: name,
    about: 'the colour',
  });
}

async function controller(session: Session, scope: Scope): Promise<void> {
  const client = await new Stage(session, scope, 'controller').client();
  const everything = {
    ...CONTROLS,
    supported_commands: CONTROLLER_COMMANDS,
    repeat: 'all',
    shuffle: true,
    seek_max_ms: 180_000,
  };
  if (!(await sendStates(client, 'controller', [{ ...CONTROLS, volume: 0, muted: true, repeat: 'one' }, everything])))
    return;
  const commands = client.collect(({ type }) => type === 'client/command');
  await trial(scope, 'control-used', {}, async () => {
    if (!(await scope.prompter.instruct(question('press-any')))) scope.skip('Nobody used a control.');
    await client.until('client/command', () => commands.length > 0, client.within('answer'));
  });
  client.send('server/state', { controller: { ...CONTROLS, supported_commands: ['play', 'pause'] } });
  if ((await client.probe()) && (await scope.prompter.instruct(question('press-next')))) await client.probe();
}

function visualData(type: VisualizerType, level: number, bins: number): Buffer {
  if (type === 'beat') return Buffer.of(0);
  if (type === 'peak') return Buffer.of(level >> 8);
  const words = { loudness: [level], f_peak: [450, level], spectrum: Array<number>(bins).fill(level) }[type];
  const data = Buffer.alloc(2 * words.length);
  for (const [at, word] of words.entries()) data.writeUInt16BE(word, 2 * at);
  return data;
}

async function visualizer(session: Session, scope: Scope): Promise<void> {
  const client = await new Stage(session, scope, 'visualizer').synchronizedClient();
  const wanted = client.state.visualizer ?? {};
  const bins = Number(fieldsOf(wanted.spectrum).n_disp_bins);
  const types = (Object.keys(VISUALIZER_IDS) as VisualizerType[]).filter(
    (type) =>
      itemsOf(wanted.types).includes(type) &&
      (type !== 'spectrum' || (Number.isInteger(bins) && bins > 0 && bins <= MOST_BINS)),
  );
  const rate = Math.min(Math.floor(Number(wanted.rate_max)), FRAMES_A_SECOND);
  const frameBytes = types.reduce((sum, type) => sum + TIMED_HEADER_BYTES + visualData(type, 0, bins).length, 0);
  const fitting = Math.floor(Number(client.support('visualizer')?.buffer_capacity) / frameBytes);
  if (types.length === 0 || !(rate > 0 && fitting > 0))
    throw new NotApplicable('The visualizer asks for no data that can be sent.');

  const pulse = async (): Promise<boolean> => {
    const frames = scope.prompter.attended ? 3 * rate : 3;
    for (let sent = 0; sent < frames && client.isOpen; ) {
      let time = serverTime() + VISUAL_LEAD_US;
      // No more at once than the buffer holds, and the next batch only when these are past.
      for (const last = Math.min(frames, sent + fitting); sent < last; sent++, time += Math.ceil(1e6 / rate)) {
        const high = Math.floor((2 * sent) / rate) % 2 === 0;
        const due = types.filter((type) => high || (type !== 'beat' && type !== 'peak'));
        for (const type of due)
          void client.peer.send({
            binary: timedFrame(VISUALIZER_IDS[type], time, visualData(type, high ? 60_000 : 5000, bins)),
          });
      }
      await scope.pause((time - serverTime()) / 1000, 'the visualizer data to be shown');
    }
    return client.probe();
  };
  const configuration = {
    types,
    rate_max: rate,
    tracks_downbeats: types.includes('beat') ? false : undefined,
    spectrum: types.includes('spectrum') ? wanted.spectrum : undefined,
  };
  const shown = await trial(scope, 'visualizer', {}, () => {
    client.send('stream/start', { server_transmitted: serverTime(), visualizer: configuration });
    return pulse();
  });
  if (!shown) return;
  await askSenses(scope, 'visualizer', {
    id: 'visualizer',
    choices: ['moved', 'stood still'],
    expected: 'moved',
    about: 'the visualizer',
    repeat: pulse,
  });
  await trial(scope, 'visualizer', { about: 'stream/clear and stream/end' }, () => {
    client.send('stream/clear', { server_transmitted: serverTime(), roles: ['visualizer'] });
    client.send('stream/end', { roles: ['visualizer'] });
    return client.probe();
  });
}

/** Takes every role away and gives it back. */
export function cycleRoles(session: Session, client: Client): Promise<boolean> {
  return trial(client.scope, 'role-change', {}, async () => {
    const { roles } = client;
    client.activate(['playback'], []);
    // A state that crossed the removal must not pass for the one that the return calls for.
    if (!(await client.probe())) return false;
    client.activate(['playback'], roles);
    await session.awaitState(client);
    return client.probe();
  });
}

async function changeRoles(session: Session, scope: Scope): Promise<void> {
  await acquaint(session, scope);
  const role = rolesIn(session.hello?.supported_roles).find((one) => one !== 'source' && !session.silentRoles.has(one));
  if (!role) throw new NotApplicable('The client offers no role that can be activated.');
  await cycleRoles(session, await new Stage(session, scope, role).client());
}

export function displayScenarios(session: Session): Scenario[] {
  return [
    scenario('roles/change', 'Roles removed and added again', (scope) => changeRoles(session, scope)),
    scenario('roles/controller', 'The controller role', (scope) => controller(session, scope)),
    scenario('roles/metadata', 'The metadata role', (scope) => metadata(session, scope)),
    scenario('roles/color', 'The color role', (scope) => color(session, scope)),
    scenario('roles/visualizer', 'The visualizer role', (scope) => visualizer(session, scope)),
  ];
}
