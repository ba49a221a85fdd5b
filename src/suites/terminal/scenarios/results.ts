import type { PtyExit, Replay, ScreenPicture, Survivor } from 'wireproof';

/** Why a step failed. */
export type Cause =
  | 'timeout'
  | 'session deadline'
  | 'program exited'
  | 'mismatch'
  | 'invalid step'
  | 'undeliverable input'
  | 'launch failure';

/** In words from the contract and from us. What the program printed is kept apart, as evidence. */
export type Failure = {
  cause: Cause;
  expected: string;
  actual: string;
  hint?: string;
  /** Of a snapshot. */
  difference?: string[];
};

/** Steps are counted from 1. */
export type StepResult = { step: number; text: string; ms: number; failure?: Failure };

/** The body of the `script` observation that ends every run of a script. */
export type ScriptResult = {
  command: string;
  /** The first failure. Step 0 is the launch. */
  failed?: StepResult & { failure: Failure };
  /** Of that step in its contract. */
  place?: string;
  /** Missing when we ended the program. */
  exit?: PtyExit;
  survivors: Survivor[];
  /** At a failure: the last of the output, and the screen. */
  tail?: string;
  screen?: ScreenPicture;
  replay?: Replay;
  /** Paths in the output folder, of files that were written. */
  files: string[];
};

/** The body of a `command` observation. */
export type CommandRun = PtyExit & {
  command: string;
  /** Why it has no exit status. */
  unfinished?: string;
  tail: string;
  survivors: Survivor[];
};

/** What became of one variant of a negative control. */
export type VariantResult = {
  /** `broke` is a crash, a timeout of the whole run, or a check that could not run. */
  outcome: 'passed' | 'failed' | 'broke';
  /** Whether it failed in the way that `expectedFailure` names. */
  asExpected: boolean;
  detail: string;
};

/** The body of a `control` observation. */
export type ControlResult = { expectedFailure: string; valid: VariantResult; defective: VariantResult };
