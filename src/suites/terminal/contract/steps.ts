import * as v from 'valibot';
import { MOUSE_ACTIONS, MOUSE_BUTTONS, type MouseAction } from '../protocol/keys.ts';
import type { View } from '../protocol/output.ts';
import type { Wanted } from '../protocol/pattern.ts';

/** Text to type: as written, from a variable of ours (always a secret), or written out and marked as a secret. */
export type Typed = string | { env: string } | { secret: string };
export type Size = `${number}x${number}`;
/** In seconds. */
export type Timed = { timeout?: number };

export type InputStep =
  | { send: Typed }
  | { line: Typed }
  | { paste: Typed }
  | { key: string | string[] }
  | MouseAction
  | { resize: Size }
  | { signal: NodeJS.Signals };

export type AssertingStep =
  | ({ expect: Wanted } & View)
  | ({ absent: Wanted } & View)
  | ({ screen: Wanted } & Pick<View, 'echo'>)
  | ({ notOnScreen: Wanted } & Pick<View, 'echo'>)
  | { snapshot: string }
  | { exit: number | NodeJS.Signals }
  | { restored: true };

export type Step = (InputStep | AssertingStep) & Timed;

export const SIGNALS = [
  ...['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGILL', 'SIGTRAP', 'SIGABRT', 'SIGBUS', 'SIGFPE', 'SIGKILL', 'SIGUSR1'],
  ...['SIGSEGV', 'SIGUSR2', 'SIGPIPE', 'SIGALRM', 'SIGTERM', 'SIGCONT', 'SIGSTOP', 'SIGTSTP', 'SIGWINCH'],
] as NodeJS.Signals[];

export const described = <Schema extends v.GenericSchema>(schema: Schema, text: string): Schema =>
  v.pipe(schema, v.description(text)) as unknown as Schema;

// YAML reads 1.0 and 007 as numbers, and their spelling is lost by then.
const QUOTED = 'text (put it in quotes)';
export const text = v.string(QUOTED);
export const filledText = v.pipe(text, v.minLength(1, 'text that is not empty'));
const SECONDS = 'a number of seconds above 0';
export const seconds = v.pipe(v.number(SECONDS), v.minValue(0.001, SECONDS));
const SIZE = 'columns and rows from 2 to 999, such as 100x30';
export const size = v.pipe(v.string(SIZE), v.regex(/^([2-9]|[1-9]\d\d?)x([2-9]|[1-9]\d\d?)$/, SIZE));

const typed = v.union(
  [text, v.strictObject({ env: filledText }), v.strictObject({ secret: text })],
  'text in quotes, {env: NAME} or {secret: TEXT}',
);
const wanted = v.union([filledText, v.strictObject({ pattern: filledText })], 'text in quotes or {pattern: REGEX}');
const coordinate = v.pipe(v.number(), v.integer(), v.minValue(1));
const status = v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(255));
const timeout = v.optional(described(seconds, 'The longest wait for this step, in seconds.'));
const echo = v.optional(described(v.boolean(), 'Let the echo of what was typed count as output.'));
const raw = v.optional(described(v.boolean(), 'Match the stream with its escape sequences and returns.'));

function step(
  name: string,
  value: v.GenericSchema,
  meaning: string,
  options: v.ObjectEntries = {},
): [string, v.GenericSchema] {
  return [name, v.strictObject({ [name]: described(value, meaning), ...options, timeout })];
}

/** By the one field that says what a step does. */
export const STEP_SCHEMAS: Map<string, v.GenericSchema> = new Map([
  step('send', typed, 'Types text exactly as it is written.'),
  step('line', typed, 'Types text, then Enter.'),
  step('paste', typed, 'Pastes text, in brackets if the program asked for them.'),
  step(
    'key',
    v.union([filledText, v.array(filledText)], 'names of keys in quotes'),
    'Presses keys, such as "Down Down Enter" or Ctrl+C.',
  ),
  step('mouse', v.picklist(MOUSE_ACTIONS), 'Uses the mouse at a column and row, counted from 1.', {
    column: coordinate,
    row: coordinate,
    button: v.optional(v.picklist(MOUSE_BUTTONS)),
  }),
  step('resize', size, 'Gives the terminal a new size, such as 100x30.'),
  step('signal', v.picklist(SIGNALS), 'Signals the job in the foreground.'),
  step('expect', wanted, 'Waits for output, and consumes it up to the match.', { raw, echo }),
  step('absent', wanted, 'Fails if the program prints this at any time in the test.', { raw, echo }),
  step('screen', wanted, 'Waits until the screen shows this.', { echo }),
  step('notOnScreen', wanted, 'Waits until the screen does not show this.', { echo }),
  step(
    'snapshot',
    v.pipe(text, v.regex(/^\w[\w.-]*$/, 'a name of letters, digits, dots and dashes')),
    'Waits until the screen, its colours and its cursor equal the stored snapshot.',
  ),
  step(
    'exit',
    v.union([status, v.picklist(SIGNALS)], 'a status from 0 to 255 or a signal such as "SIGTERM"'),
    'Waits for the program to end with this status or signal.',
  ),
  step(
    'restored',
    v.literal(true),
    'Waits for the program to end, and checks that it left the terminal as it found it.',
  ),
]);

export function actionOf(step: object): string | undefined {
  return Object.keys(step).find((key) => STEP_SCHEMAS.has(key));
}

export function wantedBy(step: Step): Wanted | undefined {
  if ('expect' in step) return step.expect;
  if ('absent' in step) return step.absent;
  if ('screen' in step) return step.screen;
  return 'notOnScreen' in step ? step.notOnScreen : undefined;
}

export function keysOf(key: string | string[]): string[] {
  return typeof key === 'string' ? key.trim().split(/\s+/) : key;
}

export function parseSize(size: string): { columns: number; rows: number } {
  const [columns = 0, rows = 0] = size.split('x').map(Number);
  return { columns, rows };
}
