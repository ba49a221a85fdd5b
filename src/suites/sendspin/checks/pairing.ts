import { dig, type Ruling } from 'wireproof';
import { WINDOW_ATTEMPTS } from '../protocol/pairing.ts';
import {
  breakdown,
  describe,
  missed,
  neverCame,
  notes,
  passIfAlive,
  type SendspinCheck,
  sensesCheck,
  survivalCheck,
  trialCheck,
} from './define.ts';
import { report } from './fields.ts';
import {
  beginsWithInit,
  bindsCode,
  confirmsKey,
  countsActivations,
  deliversWrappedPsk,
  entries,
  failIfMissed,
  hasFieldLengths,
  isFreshPsk,
  isGrouped,
  keyFaults,
  movesToNewPsk,
  ofType,
  opener,
  opensCommitment,
  refusesWrongCodes,
  surplusFaults,
} from './pairing-rules.ts';
import { judgeHandshake } from './sessions.ts';
import { must, should } from './spec.ts';
import type { Trial } from './topics.ts';

type FlowCheck = Omit<Parameters<typeof trialCheck>[0], 'scenario' | 'trial'>;
type Shared = Omit<FlowCheck, 'id'>;

const inFlow = (flow: string, checks: FlowCheck[]): SendspinCheck[] =>
  checks.map((check) => trialCheck({ ...check, scenario: `pairing/${flow}`, trial: 'pairing' }));

const commitment: Shared = {
  title: 'client/pair-init commits to a nonce',
  basis: must(
    'dynamicFlow',
    'A dynamic attempt begins with client/pair-init, whose commit_B is 32 bytes in base64url.',
  ),
  judge: beginsWithInit((init) => keyFaults(init, 'commit_B')),
};
const index: Shared = {
  title: 'pairing_index counts the pairing activations',
  basis: must(
    'pairingMessages',
    'pairing_index is the number of pairing activations since the latest Noise handshake.',
  ),
  judge: countsActivations,
};
const lengths: Shared = {
  title: 'The CPace and wrapped fields have their lengths',
  basis: must('pake', 'In base64url without padding, a share has 43 characters, a tag 86 and a wrapped value 64.'),
  judge: hasFieldLengths,
};
const wrongCode: Shared = {
  title: 'A wrong code is refused',
  basis: must(
    'rounds',
    'When server_kc does not verify, the client asks for another round or aborts with pairing_code_mismatch.',
  ),
  hint: 'Verify server_kc before sending anything that gives the PSK away.',
  judge: refusesWrongCodes(true),
};
const confirmation: Shared = {
  title: 'The right code is confirmed by both sides',
  basis: must('pake', 'With the same code both sides derive the same CPace key, and each tag verifies.'),
  hint: 'The sid is the label, h, and pairing_index and round as big-endian uint32. The server is side A.',
  judge: confirmsKey,
};
const opening: Shared = {
  title: 'wrapped_nonce_B opens the commitment',
  basis: must('dynamicFlow', 'wrapped_nonce_B unwraps to the nonce that commit_B is the hash of.'),
  judge: opensCommitment,
};
const binding: Shared = {
  title: 'The code is bound to the handshake',
  basis: must('dynamicFlow', 'The code is derived from the handshake hash and both nonces.'),
  judge: bindsCode,
};
const wrappedPsk: Shared = {
  title: 'wrapped_psk unwraps, and the session moves to it',
  basis: must(
    'wrapping',
    'client/pair-finalize carries a new PSK, wrapped under the CPace key, and the client re-handshakes to it.',
  ),
  hint: "Wrapping uses the connection's cipher, a zero nonce and no associated data.",
  judge: deliversWrappedPsk,
};

const token = inFlow('token', [
  {
    id: 'PAIR-PSK-001',
    title: 'The pairing token decodes',
    basis: must('token', 'The token is SP:0 and then the client key and the pairing PSK in base32, with 9 for 2.'),
    judge(trial, verdict) {
      const entry = entries(trial).at(-1);
      if (entry)
        verdict.expect(!entry.body.fault, () => ({
          message: 'The token does not decode.',
          expected: 'a version 0 token',
          actual: entry.body.fault,
          at: entry,
        }));
    },
  },
  {
    id: 'PAIR-PSK-002',
    title: 'The token names this client',
    basis: must('tokenFlow', "The first 32 bytes of the token are the client's public key."),
    judge(trial, verdict) {
      for (const note of notes(trial, 'token-names')) {
        const { named, swapped } = note.body;
        verdict.expect(named, () => ({
          message: swapped ? 'The token has its two halves swapped.' : 'The token holds the key of another client.',
          expected: 'the key in client_id, and then the pairing PSK',
          actual: swapped ? 'the pairing PSK, and then the key' : 'another key',
          at: note,
        }));
      }
    },
  },
  {
    id: 'PAIR-PSK-003',
    title: 'The client re-handshakes to its pairing PSK',
    basis: must('tokenFlow', 'A client keeps its pairing PSK among its handshake candidates at all times.'),
    judge: (trial, verdict) =>
      judgeHandshake(
        trial.handshakes.find(({ named }) => named === 'pr'),
        'keyed',
        'The re-handshake to the pairing PSK failed.',
        verdict,
      ),
  },
  {
    id: 'PAIR-PSK-004',
    title: 'The attempt begins with client/pair-init and its index',
    basis: must(
      'tokenFlow',
      'The client answers the activation with client/pair-init, which has its pairing_index and no commit_B.',
    ),
    judge(trial, verdict) {
      beginsWithInit((init) => surplusFaults(init, 'commit_B'))(trial, verdict);
      for (const { type, event } of ofType(trial, 'client/pair-pending'))
        verdict.fail({
          message: 'The token flow has no client/pair-pending.',
          expected: 'client/pair-init',
          actual: type,
          at: event,
        });
      countsActivations(trial, verdict);
    },
  },
  {
    id: 'PAIR-PSK-005',
    title: 'client/pair-finalize delivers a new PSK at once',
    basis: must(
      'tokenFlow',
      'client/pair-finalize follows client/pair-init unasked, with a new 32-byte long_term_psk.',
    ),
    judge(trial, verdict) {
      const [finalize] = opener(trial)?.type === 'client/pair-init' ? ofType(trial, 'client/pair-finalize') : [];
      if (failIfMissed(trial, verdict, 'pair-finalize') || !finalize) return;
      report(verdict, [...keyFaults(finalize, 'long_term_psk'), ...surplusFaults(finalize, 'wrapped_psk')]);
      isFreshPsk(trial, verdict);
    },
  },
  {
    id: 'PAIR-PSK-006',
    title: 'The client re-handshakes to the long-term PSK',
    basis: must(
      'rehandshake',
      'After server/pair-finalize the client holds the new record, and completes a re-handshake to it.',
    ),
    hint: 'The prologue of a re-handshake is the hash of the handshake before it.',
    judge: movesToNewPsk,
  },
  {
    id: 'PAIR-PSK-007',
    title: 'The paired activation is accepted',
    basis: must('activate', 'On a long-term PSK, playback and roles are admissible.'),
    judge(trial, verdict) {
      const [activation] = notes(trial, 'paired-activation');
      const fault =
        activation &&
        breakdown(
          { ...trial, stimulus: trial.sent.findLast(({ type }) => type === 'server/activate')?.event },
          'the paired activation',
        );
      if (fault) verdict.fail(fault);
      else if (activation) passIfAlive(trial, verdict);
    },
  },
]);

const digits = inFlow('digits', [
  { id: 'PAIR-DYN-001', ...commitment },
  { id: 'PAIR-DYN-002', ...index },
  { id: 'PAIR-DYN-003', ...lengths },
  { id: 'PAIR-DYN-004', ...wrongCode },
  { id: 'PAIR-DYN-005', ...confirmation },
  { id: 'PAIR-DYN-006', ...opening },
  { id: 'PAIR-DYN-007', ...binding },
  { id: 'PAIR-DYN-008', ...wrappedPsk },
  {
    id: 'PAIR-DYN-009',
    title: 'The code is shown as 123-456',
    basis: should('presentation', 'A dynamic code is presented in two groups of three, with a hyphen between them.'),
    judge: isGrouped('###-###'),
  },
  {
    id: 'PAIR-DYN-010',
    title: 'The code stays the same after a retry',
    basis: must('rounds', 'The code does not change from round to round of one attempt.'),
    hint: 'Derive it once. Only the first server/pair-init has a nonce_A.',
    judge(trial, verdict) {
      for (const note of trial.notes.filter(({ name }) => name === 'code-kept')) {
        if (note.body === null) verdict.skip('The person could not tell whether the code changed.');
        else
          verdict.expect(note.body, () => ({
            message: 'The code changed after a retry.',
            expected: 'the same code',
            actual: 'another',
            at: note,
          }));
      }
    },
  },
]);

const speech = [
  sensesCheck({
    id: 'PAIR-DYN-011',
    title: 'The code is spoken digit by digit',
    basis: must('dynamicFlow', 'A client that names the speaker as an out-channel speaks the code, in single digits.'),
    scenario: 'pairing/digits',
    sensed: 'spoken',
  }),
  sensesCheck({
    id: 'PAIR-DYN-012',
    title: "The code is spoken in the server's language",
    basis: should('dynamicFlow', "A client speaks the code in the best of the server's languages that it knows."),
    scenario: 'pairing/digits',
    sensed: 'language',
  }),
];

const qr = inFlow('qr', [
  { id: 'PAIR-DYN-QR-001', ...commitment },
  { id: 'PAIR-DYN-QR-002', ...index },
  { id: 'PAIR-DYN-QR-003', ...lengths },
  { id: 'PAIR-DYN-QR-004', ...wrongCode },
  { id: 'PAIR-DYN-QR-005', ...confirmation },
  { id: 'PAIR-DYN-QR-006', ...opening },
  { id: 'PAIR-DYN-QR-007', ...binding },
  { id: 'PAIR-DYN-QR-008', ...wrappedPsk },
  {
    id: 'PAIR-DYN-QR-009',
    title: 'The QR code holds exactly a version 1 token',
    basis: must(
      'token',
      'The QR code holds SP:1 and 39 characters of base32, in upper case, with 9 for 2 and nothing around them.',
    ),
    judge(trial, verdict) {
      for (const entry of entries(trial)) {
        const actual = entry.body.fault ?? 'a token that differs in its prefix, case, alphabet or length';
        verdict.expect(entry.body.exact, () => ({
          message: 'The text of the QR code is not the exact token.',
          expected: 'the exact token',
          actual,
          at: entry,
        }));
      }
    },
  },
]);

function judgeHeldBack(trial: Trial, verdict: Ruling, message: string): void {
  const first = opener(trial);
  const miss = missed(trial, 'pairing-start');
  if (first)
    verdict.expect(first.type === 'client/pair-pending', () => ({
      message,
      expected: 'client/pair-pending',
      actual: describe(first),
      at: first.event,
    }));
  else if (miss) verdict.fail(neverCame(miss, message));
}

const fixed = inFlow('static', [
  {
    id: 'PAIR-STATIC-001',
    title: 'With the window shut, the attempt is pending',
    basis: must('window', 'Until a gesture opens the pairing window, the client answers with client/pair-pending.'),
    judge(trial, verdict) {
      if (opener(trial)?.type === 'client/pair-init' && !trial.detail.windowShut)
        verdict.skip('Nobody confirmed that the pairing window was shut.');
      else judgeHeldBack(trial, verdict, 'The client did not hold the attempt back while its window was shut.');
    },
  },
  { id: 'PAIR-STATIC-002', ...index },
  {
    id: 'PAIR-STATIC-003',
    title: 'Nothing of the dynamic flow is sent',
    basis: must('pairingMessages', 'The static flow has no commit_B, no wrapped_nonce_B and no client/pair-retry.'),
    judge(trial, verdict) {
      if (ofType(trial, 'client/pair-init').length === 0) return;
      report(verdict, [
        ...trial.received.flatMap((message) => [
          ...surplusFaults(message, 'commit_B'),
          ...surplusFaults(message, 'wrapped_nonce_B'),
        ]),
        ...ofType(trial, 'client/pair-retry').map(({ event, type }) => ({
          message: 'The client asked for a retry.',
          expected: 'pair/abort',
          actual: type,
          at: event,
        })),
      ]);
    },
  },
  {
    id: 'PAIR-STATIC-004',
    title: 'The attempt begins with client/pair-init',
    basis: must('window', 'Once its window is open the client sends client/pair-init, without waiting for the server.'),
    judge: (trial, verdict) => opener(trial) && beginsWithInit()(trial, verdict),
  },
  { id: 'PAIR-STATIC-005', ...lengths },
  { id: 'PAIR-STATIC-006', ...confirmation },
  { id: 'PAIR-STATIC-007', ...wrappedPsk },
  {
    id: 'PAIR-STATIC-008',
    title: 'The code is shown as 1234-5678',
    basis: should('presentation', 'A static code is presented in two groups of four, with a hyphen between them.'),
    judge: isGrouped('####-####'),
  },
]);

const control = [
  trialCheck({
    id: 'PAIR-STATIC-009',
    title: 'Each of five wrong codes is aborted',
    basis: must('staticFlow', 'When server_kc does not verify, the client aborts with pairing_code_mismatch.'),
    scenario: 'pairing/lockout',
    trial: 'wrong-codes',
    judge(trial, verdict) {
      const tried = trial.sent.filter(({ type }) => type === 'server/pair-confirm').length;
      // Fewer than five can show a fault, but cannot earn the pass.
      refusesWrongCodes(false)(
        trial,
        tried === WINDOW_ATTEMPTS ? verdict : { ...verdict, expect: (kept, fault) => kept || verdict.fail(fault()) },
      );
    },
  }),
  trialCheck({
    id: 'PAIR-STATIC-010',
    title: 'After five wrong codes the window is shut',
    basis: must('window', 'The fifth failed attempt shuts the pairing window.'),
    scenario: 'pairing/lockout',
    trial: 'sixth-attempt',
    judge: (trial, verdict) => judgeHeldBack(trial, verdict, 'The client did not hold back a sixth attempt.'),
  }),
  survivalCheck({
    id: 'PAIR-CTL-001',
    title: 'A cancelled attempt is dropped, and the connection kept',
    basis: must('attempts', 'On pair/abort and a new activation, the client abandons the attempt and carries on.'),
    scenario: 'pairing/cancel',
    trial: 'cancel',
    stimulus: 'a cancelled attempt',
  }),
  trialCheck({
    id: 'PAIR-CTL-002',
    title: 'An idle attempt times out',
    basis: must('attempts', 'A client bounds each attempt, and on expiry aborts with attempt_timeout.'),
    scenario: 'pairing/idle',
    trial: 'idle',
    judge(trial, verdict) {
      const [abort] = ofType(trial, 'pair/abort');
      const miss = missed(trial, 'answer');
      const message = 'The idle attempt did not end with attempt_timeout.';
      if (abort) {
        const fault = { message, expected: 'pair/abort "attempt_timeout"', actual: describe(abort), at: abort.event };
        verdict.expect(dig(abort.payload, 'reason') === 'attempt_timeout', () => fault);
      } else if (miss) {
        const late =
          miss.event.outcome === 'timeout'
            ? should('attempts', 'The attempt timeout is about two minutes.')
            : undefined;
        verdict.fail({ ...neverCame(miss, message), basis: late });
      }
    },
  }),
];

export const PAIRING_CHECKS = [...token, ...digits, ...speech, ...qr, ...fixed, ...control];
