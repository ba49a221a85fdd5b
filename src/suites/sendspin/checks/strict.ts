import { type Basis, dig, type On, type Ruling } from 'wireproof';
import type { MalformedKind } from '../protocol/codec.ts';
import { defineCheck } from './define.ts';
import { faultsOwnedBy, findingOf, STRICT } from './fields.ts';
import { must, mustNot } from './spec.ts';
import { breachesIn, fieldBasis } from './strict-fields.ts';
import { watchControls, watchPairingOrder, watchPlacement, watchRoleStates } from './strict-order.ts';
import { watchSource } from './strict-source.ts';
import type { Topics } from './topics.ts';

const NO_UNDEFINED_FIELDS = mustNot(
  'communication',
  'A sender adds no field that the specification does not define for the message.',
);
const TEXT_THEN_BINARY = must('communication', 'The handshake is WebSocket text, and all that follows it is binary.');

const MALFORMED: Record<MalformedKind, Basis> = {
  'not-text': TEXT_THEN_BINARY,
  'late-text': TEXT_THEN_BINARY,
  unauthentic: must(
    'communication',
    'Each binary message after the handshake is one Noise transport message, in order.',
  ),
  oversize: must('fragmentation', 'A message that does not fit one Noise message is sent in fragments.'),
  fragment: must(
    'fragmentation',
    'A fragmented message runs from a first fragment to a last, with nothing between them and no reserved flag.',
  ),
  empty: must('binaryIds', 'A decrypted message begins with its id.'),
  'not-json': must('communication', 'A JSON message is valid JSON in UTF-8.'),
};

function watchFields(on: On<Topics>, verdict: Ruling): void {
  on('received', (message) => {
    if (message.type === 'client/hello' && !message.conn.keyed) return;
    for (const fault of faultsOwnedBy(STRICT, message)) {
      verdict.fail({
        ...findingOf(message, fault),
        basis: fault.kind === 'unknown' ? NO_UNDEFINED_FIELDS : fieldBasis(message.type, fault.path),
      });
    }
    for (const breach of breachesIn(message))
      verdict.fail({ ...breach, path: `/payload${breach.path}`, at: message.event });
    if (message.conn.keyed) verdict.pass();
  });
}

function watchWire(on: On<Topics>, verdict: Ruling): void {
  on('garbled', ({ event, conn }) => {
    const basis = MALFORMED[event.facts?.kind as MalformedKind];
    if (conn.spoken)
      verdict.fail({
        basis,
        message: `The client sent ${event.reason}.`,
        expected: 'a well-formed message',
        actual: event.reason,
        at: event,
      });
  });
  on('observation', (event) => {
    if (event.name !== 'announces-too') return;
    verdict.fail({
      basis: mustNot('serverInitiated', 'A client does not dial a server while it announces _sendspin._tcp.'),
      message: 'The client dialled while it was announcing itself.',
      expected: 'no announcement',
      actual: dig(event.body, 'instance'),
      at: event,
    });
  });
}

export const strictCheck = defineCheck({
  id: STRICT,
  title: 'Every message keeps the rules that no other check covers',
  basis: must(
    'communication',
    'Each message has its defined shape, direction and place. Each finding cites the rule that it breaks.',
  ),
  watch(on, verdict) {
    for (const watch of [
      watchFields,
      watchWire,
      watchPlacement,
      watchRoleStates,
      watchControls,
      watchPairingOrder,
      watchSource,
    ])
      watch(on, verdict);
  },
});
