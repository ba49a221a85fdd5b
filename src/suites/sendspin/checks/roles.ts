import type { Ruling } from 'wireproof';
import { ID } from '../protocol/framing.ts';
import { closingCheck, exploredOr, missed, neverCame, sensesCheck, survivalCheck, trialCheck } from './define.ts';
import { must, should } from './spec.ts';
import type { Trial } from './topics.ts';

/** Far more than any capture buffer or network delay, and far less than the distance to any other clock. */
const LARGEST_AGE_MS = 60_000;

/** The client has to send a message of this type. */
const sends =
  (type: string, message: string) =>
  (trial: Trial, verdict: Ruling): void => {
    const miss = missed(trial, 'answer');
    if (trial.received.some((one) => one.type === type)) verdict.pass();
    else if (miss) verdict.fail({ ...neverCame(miss, message), at: [trial.stimulus, miss.event] });
  };

const display = [
  survivalCheck({
    id: 'ROLE-001',
    title: 'Roles can be removed and added again',
    basis: must('activate', 'A server may change the active roles by sending server/activate again.'),
    scenario: exploredOr('roles/change'),
    trial: 'role-change',
    stimulus: 'a change of its roles',
  }),
  survivalCheck({
    id: 'CONTROLLER-001',
    title: 'Controller states are taken',
    basis: must('controllerState', 'A controller implements every message of its role.'),
    scenario: 'roles/controller',
    trial: 'controller',
    stimulus: 'a controller state',
  }),
  trialCheck({
    id: 'CONTROLLER-002',
    title: 'A control sends a command',
    basis: must('controllerCommand', 'A controller controls its group through client/command.'),
    scenario: 'roles/controller',
    trial: 'control-used',
    judge: sends('client/command', 'No command came when a control was used.'),
  }),
  survivalCheck({
    id: 'METADATA-001',
    title: 'Full, bare and scheduled metadata are taken',
    basis: must('metadata', 'All of the metadata but its timestamp is optional, and a future timestamp schedules it.'),
    scenario: exploredOr('roles/metadata'),
    trial: 'metadata',
    stimulus: 'a metadata state',
  }),
  sensesCheck({
    id: 'METADATA-002',
    title: 'The current title is shown',
    basis: must('metadata', 'A client displays the metadata that it applied last.'),
    scenario: 'roles/metadata',
    sensed: 'metadata',
  }),
  survivalCheck({
    id: 'COLOR-001',
    title: 'Full, bare and scheduled colors are taken',
    basis: must('color', 'Every color is optional, and a future timestamp schedules the update.'),
    scenario: 'roles/color',
    trial: 'color',
    stimulus: 'a color state',
  }),
  sensesCheck({
    id: 'COLOR-002',
    title: 'The current color is shown',
    basis: must('color', 'A client renders from the colors that it applied last.'),
    scenario: 'roles/color',
    sensed: 'color',
  }),
  survivalCheck({
    id: 'ARTWORK-001',
    title: 'Artwork is taken on each channel',
    basis: must('artwork', 'An image comes as an announce and its parts, and can be cancelled or cleared.'),
    scenario: 'roles/artwork',
    trial: 'artwork',
    stimulus: 'well-formed artwork',
  }),
  sensesCheck({
    id: 'ARTWORK-002',
    title: 'The current image is shown',
    basis: must('artwork', 'A channel shows its image once the transfer is complete and its time has come.'),
    scenario: 'roles/artwork',
    sensed: 'artwork',
  }),
  closingCheck({
    id: 'ARTWORK-003',
    title: 'A malformed artwork message closes the connection',
    basis: must(
      'artwork',
      'A client closes the connection on an artwork message of the wrong length or with wrong flags.',
    ),
    scenario: 'roles/malformed-artwork',
    trial: 'bad-artwork-message',
  }),
  closingCheck({
    id: 'ARTWORK-004',
    title: 'A malformed artwork sequence closes the connection',
    basis: must(
      'artwork',
      'A client closes the connection on an announce during a transfer, and on a part outside one or past its size.',
    ),
    scenario: 'roles/malformed-artwork',
    trial: 'bad-artwork-sequence',
  }),
  survivalCheck({
    id: 'VISUALIZER-001',
    title: 'Each requested kind of visualizer data is taken',
    basis: must(
      'visualizer',
      'A server may stream any of the types that the visualizer asks for, and clear or end that stream.',
    ),
    scenario: 'roles/visualizer',
    trial: 'visualizer',
    stimulus: 'visualizer data that it asked for',
  }),
  sensesCheck({
    id: 'VISUALIZER-002',
    title: 'The visualizer follows its data',
    basis: must('visualizer', 'A visualizer displays each frame at its time, translated to the local clock.'),
    scenario: 'roles/visualizer',
    sensed: 'visualizer',
  }),
];

const source = [
  trialCheck({
    id: 'SOURCE-001',
    title: 'The start command opens an input stream',
    basis: should('sourceCommand', 'On the start command a source promptly sends client-stream/start.'),
    scenario: 'roles/source',
    trial: 'source-start',
    judge: sends('client-stream/start', 'The source opened no stream on the start command.'),
  }),
  trialCheck({
    id: 'SOURCE-002',
    title: 'The stop command ends the input stream',
    basis: must('sourceCommand', 'On the stop command a source stops its audio and sends client-stream/end.'),
    scenario: 'roles/source',
    trial: 'source-stop',
    judge: sends('client-stream/end', 'The source did not end its stream on the stop command.'),
  }),
  trialCheck({
    id: 'SOURCE-003',
    title: "Captured audio is stamped on the server's clock",
    basis: must('sourceAudio', "A chunk's time is that of its capture, in microseconds on the server's clock."),
    hint: "Invert the time filter's mapping, and write the result as a big-endian 64-bit integer.",
    scenario: 'roles/source',
    trial: 'source-start',
    judge({ received }, verdict) {
      for (const { event } of received) {
        const age = event.binary?.type === `${ID.sourceAudio}` ? event.facts?.ageMs : undefined;
        if (typeof age !== 'number') continue;
        verdict.expect(Math.abs(age) <= LARGEST_AGE_MS, () => ({
          message: "A source chunk is not stamped on the server's clock.",
          expected: 'about the time of its arrival',
          actual: `${Math.round(Math.abs(age) / 1000)} s ${age > 0 ? 'before' : 'after'} it`,
          at: event,
        }));
      }
    },
  }),
  trialCheck({
    id: 'SOURCE-004',
    title: 'Removing the source role ends the input stream',
    basis: must('sourceDefault', 'When its role is removed, a source stops its audio and sends client-stream/end.'),
    scenario: 'roles/source',
    trial: 'source-removal',
    judge: sends('client-stream/end', 'The source did not end its stream when its role was removed.'),
  }),
];

export const ROLE_CHECKS = [...display, ...source];
