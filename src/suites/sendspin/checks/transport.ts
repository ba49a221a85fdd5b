import { FRAGMENT_FAULTS, type FragmentFault } from '../protocol/framing.ts';
import {
  closingCheck,
  defineCheck,
  exploredOr,
  missed,
  neverCame,
  notes,
  type SendspinCheck,
  survivalCheck,
  trialCheck,
} from './define.ts';
import { judgeHandshake } from './sessions.ts';
import { must } from './spec.ts';

const noise = [
  trialCheck({
    id: 'CORE-PING-001',
    title: 'A WebSocket ping is answered',
    basis: must('communication', 'WebSocket control frames are valid at any time, and a ping earns a pong.'),
    scenario: 'transport/noise',
    trial: 'ping',
    judge(trial, verdict) {
      const miss = missed(trial, 'pong');
      if (notes(trial, 'alive').length > 0) verdict.pass();
      else if (miss) verdict.fail(neverCame(miss, 'A ping was not answered.'));
    },
  }),
  closingCheck({
    id: 'CORE-NOISE-002',
    title: 'A message that does not authenticate closes the connection',
    basis: must('failures', 'A failed decryption closes the connection, with no further message.'),
    scenario: 'transport/noise',
    trial: 'forged',
    silently: true,
  }),
  closingCheck({
    id: 'CORE-NOISE-003',
    title: 'Cleartext after the handshake closes the connection',
    basis: must('failures', 'A cleartext message after the handshake closes the connection, with no further message.'),
    hint: 'A client that acts on such a message can be commanded by anybody on the network path.',
    scenario: 'transport/noise',
    trial: 'cleartext',
    silently: true,
  }),
  defineCheck({
    id: 'CORE-NOISE-004',
    title: 'A re-handshake rotates the keys',
    basis: must(
      'rehandshake',
      'A server may run the handshake again within a connection, and the client answers under the old keys.',
    ),
    hint: 'Its prologue is the hash of the handshake before it, and neither hello is repeated.',
    watch: (on, verdict) =>
      on('trial', ({ name, handshakes, received }) => {
        // A goodbye that crossed the re-handshake is an answer to something else.
        if (name !== 'rekey' || received.some(({ type }) => type === 'client/goodbye')) return;
        judgeHandshake(handshakes[0], 'keyed', 'The re-handshake under the same PSK failed.', verdict);
      }),
  }),
];

const REASSEMBLY = must(
  'fragmentation',
  'A receiver joins the data of the fragments, and handles it as one message of the original type.',
);
const fragments = [
  survivalCheck({
    id: 'FRAGMENT-001',
    title: 'A message too large for one frame is reassembled',
    basis: REASSEMBLY,
    scenario: exploredOr('transport/fragments'),
    trial: 'large-fragments',
    stimulus: 'a JSON message of 66 kB in two fragments',
    answered: true,
  }),
  survivalCheck({
    id: 'FRAGMENT-002',
    title: 'A message in many small fragments is reassembled',
    basis: REASSEMBLY,
    hint: 'Only the first fragment has the original type. A middle one has neither flag.',
    scenario: exploredOr('transport/fragments'),
    trial: 'small-fragments',
    stimulus: 'a JSON message in small fragments',
    answered: true,
  }),
  survivalCheck({
    id: 'FRAGMENT-003',
    title: 'A fragmented message of an unknown type is ignored',
    basis: must(
      'fragmentation',
      'A receiver follows the fragments of a type that it does not implement, and drops the message.',
    ),
    scenario: exploredOr('transport/fragments'),
    trial: 'unknown-fragments',
    stimulus: 'a fragmented message of an unknown type',
  }),
];

const malformed = (id: string, fault: FragmentFault): SendspinCheck =>
  closingCheck({
    id,
    title: `The connection closes on ${FRAGMENT_FAULTS[fault]}`,
    basis: must('fragmentation', `A receiver closes the connection on ${FRAGMENT_FAULTS[fault]}.`),
    scenario: 'transport/malformed-fragments',
    trial: fault,
  });

const tolerance = [
  survivalCheck({
    id: 'TOLERANCE-001',
    title: 'A JSON message of an unknown type is ignored',
    basis: must('communication', 'After activation, a receiver ignores a JSON message whose type it does not know.'),
    scenario: exploredOr('transport/tolerance'),
    trial: 'unknown-type',
    stimulus: 'a JSON message of an unknown type',
  }),
  survivalCheck({
    id: 'TOLERANCE-002',
    title: 'A binary message with an unknown id is ignored',
    basis: must(
      'communication',
      'After activation, a receiver ignores a binary message whose id it does not implement.',
    ),
    scenario: exploredOr('transport/tolerance'),
    trial: 'unknown-id',
    stimulus: 'a binary message with an unknown id',
  }),
  survivalCheck({
    id: 'TOLERANCE-003',
    title: 'Unknown fields are ignored',
    basis: must('communication', 'A receiver ignores payload fields that it does not know.'),
    hint: 'Many JSON decoders have a strict mode that refuses unknown keys. Switch it off.',
    scenario: exploredOr('transport/tolerance'),
    trial: 'unknown-field',
    stimulus: 'messages with an unknown field',
  }),
];

export const TRANSPORT_CHECKS = [
  ...noise,
  ...fragments,
  malformed('FRAGMENT-004', 'first-in-flight'),
  malformed('FRAGMENT-005', 'nothing-in-flight'),
  malformed('FRAGMENT-006', 'interleaved'),
  malformed('FRAGMENT-007', 'reserved-flag'),
  malformed('FRAGMENT-008', 'nested'),
  ...tolerance,
];
