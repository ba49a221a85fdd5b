// biome-ignore-all lint/suspicious/noControlCharactersInRegex: this file reads what a terminal sends
import type { PtyExit } from 'wireproof';
import type { Step } from '../contract/steps.ts';
import { plainText } from '../protocol/escapes.ts';
import { keyNameOf, MOUSE_BUTTONS } from '../protocol/keys.ts';
import type { Session } from '../protocol/session.ts';

/** A paste, a control string, a control sequence, a function or Alt key, or one character. */
const KEYSTROKE = /\x1b\[200~.*?\x1b\[201~|\x1b[\]P][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\[[0-?]*[ -/]*[@-~]|\x1bO.|./gsu;
/** What the person's terminal says by itself: answers to queries, and changes of focus. */
const TERMINAL_REPORT = /^\x1b(?:[\]P]|\[(?:[?>].*|\d+;\d+R|.*[nt]|.*\$y|[IO])$)/;
const MOUSE_REPORT = /^\x1b\[<(\d+);(\d+);(\d+)([Mm])$/;
const MOVES_CURSOR_UP = /\x1b\[[\d;]*[AFHdf]/;
const RECENT_CHARACTERS = 8192;

function mouseStep([, code = '', column, row, end]: RegExpExecArray): Step | undefined {
  const at = { column: Number(column), row: Number(row) };
  const button = MOUSE_BUTTONS[Number(code)];
  if (button) return { mouse: end === 'M' ? 'press' : 'release', ...at, button };
  return code === '64' || code === '65' ? { mouse: code === '64' ? 'scroll-up' : 'scroll-down', ...at } : undefined;
}

/** Turns what a person types into steps, each after a wait for what the program showed them before it. */
export class ScriptWriter {
  readonly steps: Step[] = [];
  /** The variables that must hold the secrets which were typed. */
  readonly secrets: string[] = [];
  readonly #session: Session;
  #typed = '';
  #typedIsSecret = false;
  #lastLine = '';
  #mode = '';
  #output = '';
  #linesBefore: string[] = [];

  constructor(session: Session) {
    this.#session = session;
  }

  printed(text: string): void {
    this.#output = (this.#output + text).slice(-RECENT_CHARACTERS);
  }

  input(text: string): void {
    for (const keystroke of text.match(KEYSTROKE) ?? []) {
      if (TERMINAL_REPORT.test(keystroke)) continue;
      if (this.#movedOn()) this.#endTyping('send', this.#output);
      if (this.#typed === '') this.#awaitWhatWasShown();
      const secret = this.#session.noticeSecret(keystroke);
      this.#typedIsSecret ||= secret;
      const pasted = keystroke.startsWith('\x1b[200~') ? keystroke.slice(6, -6) : undefined;
      if (this.#typedIsSecret && keystroke !== '\r' && keystroke !== '\x03') this.#typed += pasted ?? keystroke;
      else if (/^\P{Cc}$/u.test(keystroke)) this.#typed += keystroke;
      else if (keystroke === '\r' && this.#typed !== '') this.#endTyping('line');
      else this.#press(keystroke, pasted);
    }
  }

  resized(columns: number, rows: number): void {
    this.#endTyping('send');
    this.steps.push({ resize: `${columns}x${rows}` });
  }

  ended(exit: PtyExit | undefined): void {
    this.#endTyping('send');
    this.#awaitWhatWasShown();
    if (exit) this.steps.push({ exit: exit.code ?? (exit.signal as NodeJS.Signals) });
  }

  /** Whether the program took what was typed as a whole command, without waiting for Enter. */
  #movedOn(): boolean {
    const mode = `${this.#session.screen.isAlternate()} ${this.#session.pty.settings().lineMode}`;
    const changed = mode !== this.#mode;
    this.#mode = mode;
    return changed || (!this.#session.screen.isAlternate() && this.#output.includes('\n'));
  }

  #press(keystroke: string, pasted: string | undefined): void {
    this.#endTyping('send');
    const mouse = MOUSE_REPORT.exec(keystroke);
    const name = keyNameOf(keystroke);
    const last = this.steps.at(-1);
    if (pasted !== undefined) this.steps.push({ paste: pasted });
    else if (mouse) this.steps.push(...[mouseStep(mouse) ?? []].flat());
    else if (name && last && 'key' in last) last.key += ` ${name}`;
    else this.steps.push(name ? { key: name } : { send: keystroke });
  }

  #endTyping(action: 'line' | 'send', answer = ''): void {
    if (this.#typed === '') return;
    const env = `SECRET_${this.secrets.length + 1}`;
    if (this.#typedIsSecret) this.secrets.push(env);
    const text = this.#typedIsSecret ? { env } : this.#typed;
    this.steps.push(action === 'line' ? { line: text } : { send: text });
    this.#lastLine = action === 'line' ? this.#typed : '';
    this.#typed = '';
    this.#typedIsSecret = false;
    this.#output = answer;
  }

  #awaitWhatWasShown(): void {
    const output = this.#output;
    this.#output = '';
    if (output === '') return;
    const lines = this.#session.lines(false).map((line) => line.trim());
    const usable = (text: string): boolean => text.trim() !== '' && this.#session.withoutSecrets(text) === text;
    if (MOVES_CURSOR_UP.test(output) || this.#session.screen.isAlternate()) {
      const fresh = lines.findLast(
        (line) => usable(line) && !this.#linesBefore.some((before) => before.includes(line)),
      );
      if (fresh) this.steps.push({ screen: fresh });
    } else {
      const printed = plainText(output).split('\n');
      const prompt = printed.pop() ?? '';
      // A line editor's copy of what was typed is no answer.
      if (this.#lastLine && printed[0]?.includes(this.#lastLine)) printed.shift();
      const answer = printed.findLast((line) => line.trim() !== '')?.trim() ?? '';
      this.steps.push(...[answer, prompt].filter(usable).map((expect) => ({ expect })));
    }
    this.#linesBefore = lines;
  }
}
