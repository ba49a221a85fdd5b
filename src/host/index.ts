export { type Capsule, readCapsule, readCapsuleFromEnvironment, writeCapsule } from './capsule.ts';
export {
  type Frame,
  type InvalidFrame,
  type NotificationFrame,
  parseFrame,
  type RequestFrame,
  type RequestId,
  type ResponseFrame,
  toolOf,
} from './kernel/frame.ts';
export {
  type KernelOptions,
  type NextDispatch,
  type ProbeOutcome,
  type Recovery,
  type RejectedReplay,
  SessionKernel,
} from './kernel/kernel.ts';
export { Rejection, type RejectionReason, rejectionCode, rejectionMessage } from './kernel/rejection.ts';
export {
  type Disposition,
  dispositionOf,
  type Knowledge,
  type ProbeVerdict,
  type ReplayContract,
  type Situation,
} from './kernel/replay.ts';
export { type KernelSnapshot, SNAPSHOT_FORMAT, SnapshotError, type SnapshotFault } from './kernel/snapshot.ts';
export {
  DEFAULT_LIMITS,
  type Handshake,
  type KernelLimits,
  type PendingRequest,
  type SessionPhase,
} from './kernel/state.ts';
