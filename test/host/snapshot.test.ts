import { expect, test } from 'vitest';
import { SessionKernel } from '../../src/host/index.ts';
import { call, initialize, initialized, notice, refusal, success } from './support/frames.ts';

/** Request 1 is in flight, 2 waits for a replay, 3 is held, and a notification and 4 were never sent. */
function busySnapshot() {
  let time = 0;
  const kernel = new SessionKernel({ now: () => time });
  kernel.beginDispatch(initialize(0), 'convergent');
  kernel.completeResponse(success(0));
  kernel.observeClientFrame(initialized);
  for (const id of [1, 2, 3]) kernel.beginDispatch(call(id), id === 3 ? 'probe-required' : 'convergent');
  kernel.queueClientFrame(notice);
  kernel.queueClientFrame(call(4));
  kernel.recoverFromLoss();
  kernel.takeNextDispatch();
  time = 25;
  return kernel.snapshot();
}

test('a snapshot restores whole, with requests in flight still in flight and as old as they were', () => {
  const kernel = SessionKernel.restore(JSON.parse(JSON.stringify(busySnapshot())), { now: () => 1000 });
  expect(kernel.snapshot()).toEqual(busySnapshot());
  expect(kernel.pendingRequest('1')).toMatchObject({ knowledge: 'in-flight', replays: 1, startedAt: 975 });
  expect([kernel.inFlightCount, kernel.queuedCount]).toEqual([1, 4]);
});

const pendingInitialize = { id: '0', method: 'initialize', frame: initialize(0).text };

test.each([
  ['another format', 'version', (s) => Object.assign(s, { format: 99, phase: 7 })],
  ['a missing part', 'shape', (s) => delete s.queue],
  ['a completed request', 'shape', (s) => Object.assign(s.pending[0], { knowledge: 'completed' })],
  ['an action that cannot be scheduled', 'shape', (s) => Object.assign(s.pending[1], { scheduled: 'completed' })],
  ['too many replays', 'capacity', (s) => Object.assign(s.pending[0], { replays: 3 })],
  ['a frame that is cut short', 'frame', (s) => s.queue.push('{"jsonrpc":')],
  ['a frame of two lines', 'frame', (s) => s.queue.push(call(9).text.replace(',', ',\n'))],
  ['another id', 'invariant', (s) => Object.assign(s.pending[0], { id: '"1"' })],
  ['another method', 'invariant', (s) => Object.assign(s.pending[0], { method: 'ping' })],
  ['a repeated pending id', 'invariant', (s) => s.pending.push({ ...s.pending[0], sequence: 0 })],
  ['a repeated queued id', 'invariant', (s) => s.queue.push(call(4).text)],
  ['a queued request that is in flight', 'invariant', (s) => s.queue.push(call(1).text)],
  ['a repeated sequence', 'invariant', (s) => Object.assign(s.pending[0], { sequence: 2 })],
  ['a counter that is behind', 'invariant', (s) => Object.assign(s, { nextSequence: 3 })],
  ['a forbidden replay', 'invariant', (s) => Object.assign(s.pending[1], { contract: 'never' })],
  ['a needless hold', 'invariant', (s) => Object.assign(s.pending[2], { contract: 'convergent' })],
  ['a scheduled request in flight', 'invariant', (s) => Object.assign(s.pending[1], { knowledge: 'in-flight' })],
  ['a reversed queue', 'invariant', (s) => s.queue.reverse()],
  ['a scheduled request off the queue', 'invariant', (s) => s.queue.shift()],
  ['a changed queued frame', 'invariant', (s) => s.queue.splice(0, 1, call(2, 'other').text)],
  ['no handshake', 'invariant', (s) => Object.assign(s, { handshake: null })],
  ['a live session with half a handshake', 'invariant', (s) => Object.assign(s.handshake, { initialized: null })],
  ['another saved request', 'invariant', (s) => Object.assign(s.handshake, { initialize: call(0).text })],
  ['another saved id', 'invariant', (s) => Object.assign(s.handshake, { id: '5' })],
  ['another saved notification', 'invariant', (s) => Object.assign(s.handshake, { initialized: notice.text })],
  ['an earlier phase', 'invariant', (s) => Object.assign(s, { phase: 'awaiting-initialized' })],
  ['initialize pending in a live session', 'invariant', (s) => Object.assign(s.pending[0], pendingInitialize)],
  [
    'an initializing session with no initialize pending',
    'invariant',
    (s) => Object.assign(s, { phase: 'initializing', handshake: { ...s.handshake, initialized: null } }),
  ],
])('a snapshot with %s is refused', (_, fault, damage) => {
  const snapshot = busySnapshot();
  damage(snapshot);
  expect(refusal(() => SessionKernel.restore(snapshot))).toBe(fault);
});

test.each([{ pending: 2 }, { queued: 3 }, { frameBytes: 40 }, { replays: 0 }])(
  "the reader's limit %o holds",
  (limits) => {
    expect(refusal(() => SessionKernel.restore(busySnapshot(), { limits }))).toBe('capacity');
  },
);

test('a frame limit of zero is a mistake of the caller', () => {
  expect(() => SessionKernel.restore(busySnapshot(), { limits: { frameBytes: 0 } })).toThrow(RangeError);
});
