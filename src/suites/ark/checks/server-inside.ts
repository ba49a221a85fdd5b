// What a server owes its application, and what it does when its stream fails.
import { type ArkCheck, predicted, upstream } from './topics.ts';

export const insideChecks: ArkCheck[] = [
  predicted({
    id: 'ark.server.end-reported',
    title: 'The end of a session is reported once',
    basis: upstream(
      'server.rs',
      'When input or a failed send has ended a session, a receive returns Disconnected once.',
    ),
    needs: 'inside',
  }),
  predicted({
    id: 'ark.server.sender-bound',
    title: 'A sender works only in its own session',
    basis: upstream(
      'sender.rs',
      'A sender works from Connected until its session ends, and then fails with EncryptionFailed.',
    ),
    needs: 'inside',
  }),
  predicted({
    id: 'ark.server.send-limit',
    title: 'A message that is too long is refused harmlessly',
    basis: upstream(
      'mod.rs',
      'A message over 2,088,910 bytes fails with PacketTooLarge, and leaves the session and its counter as they were.',
    ),
    needs: 'inside',
  }),
  predicted({
    id: 'ark.server.local-disconnect',
    title: 'A local disconnect is signalled',
    basis: upstream(
      'server.rs',
      'A local disconnect ends the session, writes a signal, raises no event and cancels no scheduled handshake.',
    ),
    needs: 'inside',
  }),
  predicted({
    id: 'ark.server.read-error',
    title: 'A failed read ends a handshake but not a session',
    basis: upstream(
      'server.rs',
      'A failed read returns RecvFailed. It ends a handshake with no signal, and keeps a session.',
    ),
    needs: 'inside',
  }),
  predicted({
    id: 'ark.server.read-retried',
    title: 'Interrupted and timed-out reads are retried',
    basis: upstream('mod.rs', 'A read that is interrupted, or times out before any deadline, is retried silently.'),
    needs: 'inside',
  }),
  predicted({
    id: 'ark.server.end-of-stream',
    title: 'The end of the stream is reported',
    basis: upstream('server.rs', 'At the end of the stream a receive fails with Terminated, and nothing is written.'),
    needs: 'inside',
  }),
  predicted({
    id: 'ark.server.write-recovery',
    title: 'A failed write is terminated and signalled',
    basis: upstream(
      'outbound.rs',
      'After a failed write or flush, the next write begins with an extra zero. A failed frame is followed by one signal.',
    ),
    hint: 'Put the extra zero in the same write as what follows it, and stop adding it only after a write and flush that succeed.',
    needs: 'inside',
  }),
  predicted({
    id: 'ark.server.write-failure-ends',
    title: 'A failed write ends its handshake or session',
    basis: upstream(
      'outbound.rs',
      'A frame that fails to go out returns SendFailed and ends its handshake or session, even if it later arrives whole.',
    ),
    needs: 'inside',
  }),
  predicted({
    id: 'ark.server.write-timeout',
    title: 'Nothing follows a write that timed out',
    basis: upstream('outbound.rs', 'A write that timed out has no time left for a signal.'),
    needs: 'inside',
  }),
];
