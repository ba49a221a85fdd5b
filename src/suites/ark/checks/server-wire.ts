// What a server owes on its byte stream: framing, the handshake and the session.
import type { FromServer, ReceivedHello } from '../model/turn.ts';
import { freshKeys } from './fresh-keys.ts';
import { onFrame } from './recorded-frames.ts';
import { type ArkCheck, predicted, upstream } from './topics.ts';

/** Watches one thing that the codec found out about each ArkHello: true, what is wrong, or nothing if it could not tell. */
function eachHello(
  message: string,
  expected: string,
  found: (hello: ReceivedHello) => true | string | undefined,
): ArkCheck['watch'] {
  return (on, verdict) =>
    onFrame<FromServer>(on, ({ frame, event }) => {
      const actual = frame.is === 'ArkHello' ? found(frame) : undefined;
      if (actual) verdict.expect(actual === true, () => ({ message, expected, actual, at: event }));
    });
}

const helloWellFormed = predicted({
  id: 'ark.server.hello-well-formed',
  title: 'The ArkHello decrypts and holds what it must',
  basis: upstream(
    'handshake.rs',
    "An ArkHello is a Sign1 of [attestation, xHPKE key, encapsulation] in an Encrypt0 for the HostHello's key.",
  ),
  hint: 'Both layers are bound to the HostHello array, under the domain wire-v1.',
});

export const wireChecks: ArkCheck[] = [
  predicted({
    id: 'ark.server.frames-valid',
    title: 'All that the server writes is a frame with a meaning',
    basis: upstream('framing.rs', 'A frame is a COBS-encoded packet of at most 2,097,152 bytes, followed by one zero.'),
    hint: 'On stdio, write logs to stderr.',
  }),
  predicted({
    id: 'ark.server.junk-signalled',
    title: 'Each stray frame draws one signal',
    basis: upstream(
      'server.rs',
      'A frame that the state does not admit ends any handshake or session and draws one empty frame, even when idle.',
    ),
    hint: 'The signal is how a host with requests in flight learns that its session is gone.',
  }),
  predicted({
    id: 'ark.server.oversized-refused',
    title: 'A frame past the limit is refused once, at once',
    basis: upstream(
      'framing.rs',
      'Byte 2,097,153 of a frame is an error. The rest is dropped through its delimiter, which is not a reset.',
    ),
  }),
  predicted({
    id: 'ark.server.full-frame-accepted',
    title: 'A frame of exactly the limit is accepted',
    basis: upstream(
      'mod.rs',
      'A receiver accepts any frame of up to 2,097,152 bytes, even one that holds more than a sender may send.',
    ),
    hint: 'The delimiter does not count toward the limit.',
    needs: 'echo',
  }),
  predicted({
    id: 'ark.server.no-stray-frames',
    title: 'Resets and valid input draw no signal',
    basis: upstream('server.rs', 'A server never acknowledges a reset, and signals only what it refuses.'),
    hint: 'From outside, signals look alike, so the finding names each step that may have drawn this one. --control tells them apart.',
  }),
  predicted({
    id: 'ark.server.stays-open',
    title: 'No input ends the stream or hangs the server',
    basis: upstream('mod.rs', 'Errors end a handshake or a session, never the byte stream.'),
  }),
  predicted({
    id: 'ark.server.hello-answered',
    title: 'A HostHello after a reset is answered',
    basis: upstream(
      'server.rs',
      'After a reset in any state, a valid HostHello draws an ArkHello, also when it is a repeat or arrives in pieces.',
    ),
    hint: 'A read may hold several frames or part of one. No zero follows a full COBS block.',
  }),
  predicted({
    id: 'ark.server.hello-needs-reset',
    title: 'A HostHello without a reset is refused',
    basis: upstream('server.rs', 'Only a reset starts a handshake, and it admits one HostHello.'),
  }),
  predicted({
    id: 'ark.server.hello-key-validated',
    title: 'A HostHello with an invalid key is refused',
    basis: upstream('mock/client.rs', 'Each ML-KEM coefficient of an xHPKE key must be below 3329.'),
  }),
  {
    ...helloWellFormed,
    watch(...given): void {
      helloWellFormed.watch(...given);
      eachHello('The ArkHello cannot be read.', 'an ArkHello', (hello) => hello.unreadable ?? true)(...given);
    },
  },
  {
    id: 'ark.server.hello-signed',
    title: "The ArkHello is signed by the server's identity",
    basis: upstream(
      'client.rs',
      "Both halves of the ArkHello's signature verify under the identity that the host trusts.",
    ),
    hint: 'Is the key given with --identity the right one? ML-DSA signs with the context string COMPSIG-MLDSA65-Ed25519-SHA512.',
    watch: eachHello(
      "The ArkHello's signature is not the server's.",
      'a signature by the trusted identity',
      (hello) => hello.signature,
    ),
  },
  {
    id: 'ark.server.attestation-valid',
    title: 'The attestation describes this device',
    basis: upstream(
      'server.rs',
      "The attestation is a CWT with a hardware or an emulator's claims, and names the key that signs the ArkHello.",
    ),
    watch: eachHello('The attestation is invalid.', 'an attestation of this device', (hello) => hello.attestation),
  },
  {
    id: 'ark.server.key-fresh',
    title: 'Each handshake has a new key',
    basis: upstream('server.rs', 'A server makes a new xHPKE key for each ArkHello.'),
    hint: 'With a reused key, a recorded session can be replayed to the server.',
    watch: freshKeys<FromServer>('ArkHello', (frame) => (frame.is === 'ArkHello' && frame.key ? [frame.key] : [])),
  },
  predicted({
    id: 'ark.server.ack-accepted',
    title: 'A valid HostAck opens the session',
    basis: upstream('server.rs', 'A valid HostAck establishes the session, and nothing answers it.'),
    hint: "Both layers of a HostAck are bound to [the server's identity key, its new xHPKE key].",
  }),
  predicted({
    id: 'ark.server.ack-authenticated',
    title: 'A tampered or wrongly bound HostAck is refused',
    basis: upstream('server.rs', 'A HostAck that does not decrypt ends the handshake and draws a signal.'),
  }),
  predicted({
    id: 'ark.server.ack-signature-verified',
    title: 'A badly signed HostAck is refused',
    basis: upstream(
      'server.rs',
      "Both halves of a HostAck's signature must verify under the key that the HostHello announced.",
    ),
  }),
  predicted({
    id: 'ark.server.ack-payload-validated',
    title: 'A HostAck with a bad payload is refused',
    basis: upstream('server.rs', 'A HostAck holds exactly one encapsulation, of 1120 bytes.'),
  }),
  predicted({
    id: 'ark.server.ack-used-once',
    title: 'A repeated or belated HostAck is refused',
    basis: upstream('server.rs', 'A HostAck is admitted once, and only as the next frame after its ArkHello.'),
  }),
  predicted({
    id: 'ark.server.handshake-deadline',
    title: 'A handshake gets five seconds',
    basis: upstream(
      'mod.rs',
      'By default a handshake ends, with no signal, five seconds after its first reset. Further resets do not extend it.',
    ),
    needs: 'deadlines',
  }),
  predicted({
    id: 'ark.server.request-answered',
    title: 'A request in a session is delivered and answered',
    basis: upstream('server.rs', 'A packet that opens in the host-to-ark context is delivered to the application.'),
    hint: 'With --echo, the server must send each 8-byte message back. The host-to-ark encapsulation is the one inside the HostAck.',
    needs: 'answers',
  }),
  predicted({
    id: 'ark.server.messages-sealed',
    title: "The server's messages decrypt in sequence",
    basis: upstream(
      'sealing.rs',
      'Each message is sealed in the ark-to-host context at the next counter, with no associated data.',
    ),
    hint: 'The counter starts at 0, grows by one for each message, and is never sent.',
    needs: 'answers',
  }),
  predicted({
    id: 'ark.server.payload-opaque',
    title: 'Any message that decrypts keeps the session',
    basis: upstream('mock/client.rs', 'The transport delivers a message without looking at its content.'),
    needs: 'echo',
  }),
  predicted({
    id: 'ark.server.replay-refused',
    title: 'A repeated request ends the session',
    basis: upstream(
      'server.rs',
      'A packet opens only at the next counter, and one that does not open ends the session.',
    ),
  }),
  predicted({
    id: 'ark.server.tampering-refused',
    title: 'A tampered request ends the session',
    basis: upstream('server.rs', 'A packet that fails to decrypt ends the session and draws a signal.'),
  }),
  predicted({
    id: 'ark.server.ended-session-refused',
    title: 'An ended session accepts nothing',
    basis: upstream(
      'server.rs',
      'Once a reset or a bad frame has ended a session, a packet sealed for it draws a signal.',
    ),
    hint: 'Drop both contexts when the session ends.',
  }),
  predicted({
    id: 'ark.server.no-idle-limit',
    title: 'An idle session stays open',
    basis: upstream('mod.rs', 'A session has no timeout.'),
    hint: "Clear the handshake's deadline when the session opens.",
    needs: 'deadlines',
  }),
];
