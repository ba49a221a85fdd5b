export const REPLAY_CONTRACTS = ['convergent', 'probe-required', 'never'] as const;

/** Whether a request that may have run can be sent again: freely, only on evidence that it did not run, or not at all. */
export type ReplayContract = (typeof REPLAY_CONTRACTS)[number];

export type Knowledge = 'not-dispatched' | 'in-flight' | 'unknown' | 'completed';

export type ProbeVerdict = 'already-completed' | 'safe-to-replay';

export type Disposition =
  | 'first-dispatch'
  | 'await-response'
  | 'completed'
  | 'replay'
  | 'hold-for-probe'
  | 'complete-from-probe'
  | 'reject-ambiguous'
  | 'reject-exhausted'
  | 'reject-evidence';

export interface Situation {
  knowledge: Knowledge;
  contract: ReplayContract;
  verdict?: ProbeVerdict;
  budgetLeft: boolean;
}

const CERTAIN = { 'not-dispatched': 'first-dispatch', 'in-flight': 'await-response', completed: 'completed' } as const;

/** What to do with a request, given what is known about it. */
export function dispositionOf({ knowledge, contract, verdict, budgetLeft }: Situation): Disposition {
  if (verdict && (knowledge !== 'unknown' || contract !== 'probe-required')) return 'reject-evidence';
  if (knowledge !== 'unknown') return CERTAIN[knowledge];
  if (contract === 'never') return 'reject-ambiguous';
  if (contract === 'probe-required' && !verdict) return 'hold-for-probe';
  if (verdict === 'already-completed') return 'complete-from-probe';
  return budgetLeft ? 'replay' : 'reject-exhausted';
}
