import { describe, expect, test } from 'vitest';
import { dispositionOf, parseFrame, rejectionCode, SessionKernel, toolOf } from '../../src/host/index.ts';
import { call, failure, initialize, initialized, notice, refusal, success } from './support/frames.ts';

const take = (kernel) => {
  const next = kernel.takeNextDispatch();
  return `${next.kind} ${(next.request?.frame ?? next.frame)?.id ?? ''}`.trim();
};

const dispatched = (contracts, limits = {}) => {
  const kernel = new SessionKernel({ limits });
  for (const [index, contract] of contracts.entries()) kernel.beginDispatch(call(index + 1), contract);
  return kernel;
};

const reasons = ({ rejected }) => rejected.map(({ request, reason }) => `${request.frame.id} ${reason}`);

describe('the handshake', () => {
  test('advances on protocol events alone and keeps the exact text', () => {
    const kernel = new SessionKernel();
    const request = parseFrame('{ "id": 41, "jsonrpc":"2.0", "method":"initialize", "params":{"n":1.0} }');
    kernel.observeClientFrame(request);
    expect(kernel.phase).toBe('cold');
    expect(refusal(() => kernel.observeClientFrame(request))).toBe('invalid-execution-state');
    expect(refusal(() => kernel.beginDispatch(initialize(42), 'convergent'))).toBe('invalid-execution-state');
    kernel.beginDispatch(request, 'convergent');
    expect([kernel.phase, kernel.handshakeToReplay]).toEqual(['initializing', undefined]);
    expect(refusal(() => kernel.observeClientFrame(initialized))).toBe('invalid-execution-state');
    kernel.completeResponse(success(41));
    expect([kernel.phase, kernel.handshakeToReplay]).toEqual(['awaiting-initialized', { initialize: request }]);
    kernel.observeClientFrame(initialized);
    kernel.recoverFromLoss();
    expect([kernel.phase, kernel.handshakeToReplay]).toEqual(['live', { initialize: request, initialized }]);
    expect(refusal(() => kernel.beginDispatch(initialize(43), 'convergent'))).toBe('invalid-execution-state');
  });

  test.each([
    ['fails', (kernel) => kernel.completeResponse(failure(1))],
    ['is rejected in recovery', (kernel) => kernel.recoverFromLoss()],
    ['is withdrawn', (kernel) => kernel.withdraw('1')],
  ])('can start again when initialize %s', (_, end) => {
    const kernel = new SessionKernel({ limits: { replays: 0 } });
    kernel.beginDispatch(initialize(1), 'convergent');
    end(kernel);
    expect([kernel.phase, kernel.handshake]).toEqual(['cold', undefined]);
    expect(kernel.beginDispatch(initialize(2), 'convergent').sequence).toBe(1);
  });
});

test('admission refuses taken ids, other kinds of frame and work beyond the limits', () => {
  const kernel = dispatched(['never'], { pending: 2, queued: 1 });
  expect(refusal(() => kernel.beginDispatch(call(1), 'never'))).toBe('duplicate-request-id');
  expect(refusal(() => kernel.queueClientFrame(call(1)))).toBe('duplicate-request-id');
  expect(refusal(() => kernel.beginDispatch(notice, 'never'))).toBe('invalid-request-frame');
  expect(refusal(() => kernel.completeResponse(call(1)))).toBe('invalid-request-frame');
  kernel.queueClientFrame(call(2));
  expect(refusal(() => kernel.beginDispatch(call(2), 'never'))).toBe('duplicate-request-id');
  expect(refusal(() => kernel.queueClientFrame(notice))).toBe('queue-overflow');
  kernel.beginDispatch(call('1'), 'never');
  expect(refusal(() => kernel.beginDispatch(call(3), 'never'))).toBe('pending-capacity-exhausted');
  expect(toolOf(kernel.completeResponse(success(1)).frame)).toBe('tool');
  expect(refusal(() => kernel.completeResponse(success(1)))).toBe('request-not-pending');
  expect(kernel.beginDispatch(call(1), 'never').knowledge).toBe('in-flight');
});

test('ids that differ only above 2^53 stay apart', () => {
  const ids = ['9007199254740992', '9007199254740993'];
  const frames = ids.map((id) => parseFrame(`{"params":{"id":1},"id": ${id} ,"jsonrpc":"2.0","method":"ping"}`));
  expect(frames.map(({ id }) => id)).toEqual(ids);
});

describe('recovery', () => {
  test('follows each contract, and a held request blocks younger work', () => {
    const kernel = dispatched(['convergent', 'probe-required', 'never']);
    kernel.queueClientFrame(notice);
    kernel.queueClientFrame(call(4));
    const recovery = kernel.recoverFromLoss();
    expect([reasons(recovery), recovery.heldForProbe]).toEqual([['3 ambiguous-outcome'], ['2']]);
    expect([kernel.pendingRequest('1').replays, kernel.inFlightCount]).toEqual([0, 0]);
    expect([take(kernel), take(kernel), take(kernel)]).toEqual(['replay 1', 'held 2', 'held 2']);
    expect(refusal(() => kernel.resolveProbe('1', 'safe-to-replay'))).toBe('invalid-execution-state');
    expect(refusal(() => kernel.resolveProbe('3', 'safe-to-replay'))).toBe('request-not-pending');
    expect(kernel.resolveProbe('2', 'safe-to-replay').kind).toBe('replay-authorized');
    expect([1, 2, 3, 4].map(() => take(kernel))).toEqual(['replay 2', 'client', 'client 4', 'empty']);
  });

  test('another loss voids a safe verdict, and a spent budget overrules one', () => {
    const kernel = dispatched(['probe-required'], { replays: 1 });
    kernel.recoverFromLoss();
    kernel.resolveProbe('1', 'safe-to-replay');
    kernel.recoverFromLoss();
    expect(take(kernel)).toBe('held 1');
    kernel.resolveProbe('1', 'safe-to-replay');
    expect(take(kernel)).toBe('replay 1');
    kernel.recoverFromLoss();
    expect([kernel.resolveProbe('1', 'safe-to-replay').kind, take(kernel)]).toEqual(['exhausted', 'empty']);
  });

  test('a probe, a late response and a cancellation each leave nothing to replay', () => {
    const kernel = dispatched(['probe-required', 'convergent', 'convergent']);
    kernel.recoverFromLoss();
    expect(kernel.resolveProbe('1', 'already-completed').kind).toBe('completed');
    kernel.completeResponse(success(2));
    expect(kernel.withdraw('3').knowledge).toBe('unknown');
    expect([take(kernel), kernel.pendingCount]).toEqual(['empty', 0]);
  });

  test('spends budget on leaving the queue, and gives it back to the blameless', () => {
    const kernel = dispatched(['convergent', 'convergent'], { replays: 1 });
    expect([reasons(kernel.recoverFromLoss()), reasons(kernel.recoverFromLoss())]).toEqual([[], []]);
    expect([take(kernel), take(kernel)]).toEqual(['replay 1', 'replay 2']);
    expect(reasons(kernel.recoverFromLoss(({ frame }) => frame.id === '2'))).toEqual(['1 replay-budget-exhausted']);
    expect(take(kernel)).toBe('replay 2');
  });

  test('short of space, keeps unsent frames and rejects the youngest recovered requests', () => {
    const kernel = dispatched(['convergent', 'convergent'], { queued: 2 });
    kernel.queueClientFrame(call(3));
    expect(kernel.recoverFromLoss().rejected).toMatchObject([{ reason: 'queue-overflow', nextAttempt: 1 }]);
    expect([take(kernel), take(kernel)]).toEqual(['replay 1', 'client 3']);
  });
});

test.each([
  ['not-dispatched', 'never', undefined, 'first-dispatch'],
  ['in-flight', 'convergent', undefined, 'await-response'],
  ['completed', 'convergent', undefined, 'completed'],
  ['unknown', 'probe-required', undefined, 'hold-for-probe'],
  ['unknown', 'probe-required', 'already-completed', 'complete-from-probe'],
  ['unknown', 'convergent', 'safe-to-replay', 'reject-evidence'],
  ['in-flight', 'probe-required', 'safe-to-replay', 'reject-evidence'],
])('with no budget left, %s + %s + %s is %s', (knowledge, contract, verdict, disposition) => {
  expect(dispositionOf({ knowledge, contract, verdict, budgetLeft: false })).toBe(disposition);
});

test('codes leave the reserved range in the modern era', () => {
  const all = ['ambiguous-outcome', 'replay-budget-exhausted', 'pending-capacity-exhausted', 'queue-overflow'];
  const codes = (era) => [...all, 'duplicate-request-id', 'invalid-execution-state'].map((r) => rejectionCode(r, era));
  expect(codes('legacy')).toEqual([-32094, -32095, -32096, -32097, -32600, -32603]);
  expect(codes('modern')).toEqual([-31094, -31095, -31096, -31097, -32600, -32603]);
});
