import type { Program } from '../scenarios/driver.ts';
import type { Control } from './schema.ts';
import type { Step } from './steps.ts';

interface Declared {
  id: string;
  statement: string;
  /** The contract, as the user named it. */
  file?: string;
  /** Where a step, counted from 1, stands in that file. */
  placeOfStep?(step: number): string;
}

export type Script = Program & { steps: Step[] };

/** One assertion of a contract, whichever form it was written in. */
export type Test = Declared &
  (
    | { kind: 'script'; script: Script; control?: Control }
    | { kind: 'command'; program: Program; control?: Control }
    | { kind: 'question'; question: string }
    | { kind: 'incomplete'; missing: string }
  );

/** What the recording's header keeps of a test: enough to derive its check, and nothing that is typed. */
export type TestSummary = { id: string; statement: string; file?: string };

export function summarise({ id, statement, file }: Test): TestSummary {
  return { id, statement, file };
}
