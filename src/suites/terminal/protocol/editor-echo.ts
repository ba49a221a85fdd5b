// biome-ignore-all lint/suspicious/noControlCharactersInRegex: this file follows the cursor through control characters
import { ESCAPE, plainText } from './escapes.ts';
import { type TypedLine, TypedLines } from './typed-lines.ts';

/** A part of the output that only repeats something: the typed text, or the prompt that is redrawn before it. */
export interface Repeat {
  start: number;
  end: number;
  of: 'input' | 'prompt';
}

/** An escape sequence, a control character, or the text between them. */
const STROKE = new RegExp(`${ESCAPE.source}|[\\x00-\\x08\\x0a-\\x1f\\x7f]|([^\\x00-\\x08\\x0a-\\x1f\\x7f]+)`, 'g');
const VERTICAL = /^\x1b\[(\d*)([ABEF])$/;
const BACKWARDS = /^([\r\b]|\x1b\[\d*[DG])$/;
/** A move of the cursor, an erasure or a request for bracketed paste. */
const SIGN_OF_EDITOR = /^\x1b\[([\d;]*[A-K]|\?2004h)$/;
const ALTERNATE_SCREEN = /\x1b\[\?(?:1049|1047|47)([hl])/g;
const END_OF_PROMPT = /[>$#%?)\]›❯»] /g;
const UP_TO_LAST_WORD = /^.*[\p{L}\p{N}]/u;
const WORD = /[\p{L}\p{N}]/u;
/** Only spaces, a drawn cursor or a border may follow a copy. */
const MORE_THAN_DECORATION = /[^\s_|\u2500-\u259f]/;
/** Lines whose copy has not come after this much output were read by something other than an editor. */
const PATIENCE_CHARACTERS = 64 * 1024;
const LONGEST_PROMPT = 200;
/** No editor wraps a row that is shorter than this. */
const SHORTEST_WRAPPED_ROW = 20;
/** How far back in a line a redraw is looked for. */
const LONGEST_REDRAW = 4096;

const wordsOf = (text: string): string[] => text.match(/\p{L}+/gu) ?? [];

/**
 * A line editor turns the terminal's echo off and shows the typed text itself: once, as readline does, or again at
 * every key. That copy proves no more than the terminal's would. It is known by its place: after the prompt, with no
 * other words around it, and not below the row where it was last drawn.
 */
export class EditorEcho {
  /** The program has the whole screen, where showing what is typed is its job. */
  #fullScreen = false;
  readonly #lines = new TypedLines();
  /** The line being copied, or the last that was. */
  #current: TypedLine | undefined;
  /** How much of it has been shown, and where in it the last stroke ended. */
  #copied = 0;
  #cursor = 0;
  /** How many rows the cursor is below the copy, or below the prompt while the copy has not begun. */
  #depth = Number.POSITIVE_INFINITY;
  /** The text since the cursor last went back, and whether it has words of the program's own. */
  #row = '';
  #rowHasWords = false;
  #prompt = '';
  #promptWasShown = false;
  #guessedPrompt = false;
  /** The line was typed on an empty row, and nothing since has looked like an editor. `> text` is then an answer. */
  #unprompted = false;
  /** This row has had a sign of an editor. */
  #rowIsDrawn = false;
  /** A prompt that an editor is known to show. */
  #editorPrompt: string | undefined;
  #sawRawMode = false;
  #printed = false;
  /** Characters of output since the last input or copy. */
  #waited = 0;
  #printedSinceInput = true;
  #draftShown = false;

  /** Text has been typed and shown but not entered. A step that looks at it now is testing the editor. */
  get editing(): boolean {
    return this.#draftShown;
  }

  /** `recent` is the last of the output before this input. */
  typed(keys: string, { rawMode, isText, recent }: { rawMode: boolean; isText: boolean; recent: string }): void {
    const earlier = this.#lines.last;
    // Text that waits in the terminal is copied too, once an editor starts or comes back.
    const mayReachEditor = rawMode || !this.#printed || this.#editorPrompt !== undefined || earlier?.toEditor;
    if (this.#fullScreen || !mayReachEditor) return;
    const queued = this.#isCopying() || (earlier !== undefined && !this.#printedSinceInput);
    const { began, entered } = this.#lines.add(keys, rawMode, isText);
    if (began) {
      this.#printedSinceInput = false;
      this.#waited = 0;
      if (rawMode && !queued) this.#standAfter(recent);
    }
    if (entered) {
      if (this.#current) this.#current.state = 'entered';
      this.#draftShown = false;
    }
  }

  /** Takes output that does not end inside an escape sequence. */
  read(output: string, inRawMode: () => boolean): Repeat[] {
    this.#printed = true;
    this.#printedSinceInput = true;
    if (output.includes('\x1b[?')) this.#followScreen(output);
    if (!this.#lines.last && !this.#current) return [];
    this.#sawRawMode ||= output.includes('\x1b[?2004h') || inRawMode();
    const repeats: Repeat[] = [];
    let redrawn: Repeat[] = [];
    for (const { 0: stroke, 1: text, index } of output.matchAll(STROKE)) {
      if (this.#waited > PATIENCE_CHARACTERS) {
        this.#forget();
        break;
      }
      this.#waited += stroke.length;
      if (text === undefined) {
        if (this.#move(stroke)) redrawn = [];
        continue;
      }
      const end = index + text.length;
      const promptWasShown = this.#promptWasShown && this.#depth <= 0;
      const { copy, isNewPrompt } = this.#readStroke(text, output.slice(end, end + 3));
      if (isNewPrompt) redrawn = [];
      if (copy) {
        const [from, to] = [index + copy[0], index + copy[1]];
        if (promptWasShown && !isNewPrompt) repeats.push(...redrawn, { start: index, end: from, of: 'prompt' });
        repeats.push({ start: from, end: to, of: 'input' });
        redrawn = [];
      } else if (this.#rowHasWords) {
        redrawn = [];
      } else if (promptWasShown && !isNewPrompt) {
        redrawn.push({ start: index, end, of: 'prompt' });
      }
      this.#row = (this.#row + text).slice(0, LONGEST_PROMPT);
    }
    return repeats.filter(({ start, end }) => end > start);
  }

  #isCopying(): boolean {
    const line = this.#current;
    if (!line) return false;
    if (this.#copied < line.text.length) return this.#depth <= 1;
    return line.state === 'entered' && !line.done && this.#depth <= 0;
  }

  /** The prompt is the last row with text on it. */
  #standAfter(recent: string): void {
    const rows = plainText(recent.replace(/\r(?![\r\n])/g, '\r\n')).split('\n');
    this.#row = rows.at(-1) ?? '';
    this.#standAt(rows.findLast((row) => row.trim() !== '') ?? '', this.#row !== '');
    this.#unprompted = this.#row === '' && this.#printed;
  }

  #standAt(prompt: string, shown: boolean): void {
    this.#prompt = prompt.slice(-LONGEST_PROMPT);
    this.#promptWasShown = shown;
    this.#guessedPrompt = false;
    this.#unprompted = false;
    this.#current = undefined;
    this.#copied = 0;
    this.#cursor = 0;
    this.#depth = 0;
    this.#rowHasWords = false;
  }

  #forget(): void {
    this.#lines.clear();
    this.#current = undefined;
    this.#depth = Number.POSITIVE_INFINITY;
    this.#draftShown = false;
  }

  #followScreen(output: string): void {
    const last = [...output.matchAll(ALTERNATE_SCREEN)].at(-1);
    if (last) this.#fullScreen = last[1] === 'h';
    if (this.#fullScreen) this.#forget();
  }

  /** Whether the cursor left the text before it. */
  #move(control: string): boolean {
    if (SIGN_OF_EDITOR.test(control)) [this.#unprompted, this.#rowIsDrawn] = [false, true];
    const [, count, direction] = VERTICAL.exec(control) ?? [];
    if (direction) this.#depth += (Number(count) || 1) * ('AF'.includes(direction) ? -1 : 1);
    else if (control === '\n') this.#depth++;
    else if (!BACKWARDS.test(control)) return false;
    this.#row = '';
    this.#rowHasWords = false;
    if (control === '\n') this.#endRow();
    return true;
  }

  #endRow(): void {
    this.#rowIsDrawn = false;
    const [line, last] = [this.#current, this.#lines.last];
    if (line && line.state !== 'open' && this.#cursor === line.text.length) this.#lines.dropThrough(line);
    // Keys that a menu took one by one are not the start of a line.
    if (!line && this.#depth > 0 && last?.state === 'open' && last.toEditor) this.#lines.dropLast();
  }

  /** Where a stroke of text repeats the input, if it does. `following` is the output just after it. */
  #readStroke(text: string, following: string): { copy?: [number, number]; isNewPrompt?: boolean } {
    // An editor returns the cursor at the end of a row. A program that passes its input on does not.
    if (!following.startsWith('\n')) {
      const here = this.#rowHasWords ? undefined : this.#copyAfter(text, this.#leadsOf(text), following);
      if (here) return { copy: here };
      const start = this.#findPrompt(text);
      if (start !== undefined) {
        const copy = this.#copyAfter(text, [start], following);
        this.#promptWasShown = true;
        this.#rowHasWords = !copy && WORD.test(text.slice(start));
        return { copy, isNewPrompt: true };
      }
    }
    this.#rowHasWords ||= !this.#isOfPrompt(text);
    return {};
  }

  #isOfPrompt(text: string): boolean {
    return wordsOf(text).every((word) => this.#prompt.includes(word) || this.#editorPrompt?.includes(word));
  }

  /** The places in a stroke where the copy may start: at once, or after a redrawn prompt. */
  #leadsOf(text: string): number[] {
    if (this.#unprompted) return this.#editorPrompt ? [] : [0];
    const starts = [0];
    if (this.#depth > 1) return starts;
    for (let start = 1; start < Math.min(text.length, LONGEST_PROMPT); start++) {
      if (WORD.test(text[start - 1] as string)) continue;
      if (!this.#isOfPrompt(text.slice(0, start))) break;
      starts.push(start);
    }
    return starts;
  }

  /** A line that was typed ahead waits for the next prompt. Gives the place in the stroke where that ends. */
  #findPrompt(text: string): number | undefined {
    const next = this.#lines.firstOtherThan(this.#current);
    const atPrompt =
      this.#depth <= 0 && (this.#current || (!this.#guessedPrompt && this.#promptWasShown && this.#isOfPrompt(text)));
    if (!next || atPrompt) return undefined;
    const [row, known] = [(this.#row + text).slice(0, LONGEST_PROMPT), this.#editorPrompt];
    const mayBeNew =
      known === undefined
        ? !this.#unprompted && (next.toEditor || this.#sawRawMode)
        : next.toEditor && this.#rowIsDrawn;
    const ends = mayBeNew ? [...row.matchAll(END_OF_PROMPT)].map(({ index }) => index + 2) : [];
    const prompt =
      known && row.startsWith(known) ? known : row.slice(0, ends.find((end) => end > this.#row.length) ?? 0);
    if (!prompt || prompt.length <= this.#row.length) return undefined;
    this.#standAt(prompt, false);
    this.#guessedPrompt = true;
    return prompt.length - this.#row.length;
  }

  /** Until it is complete, a copy may turn out to be of another line that begins alike. */
  #candidates(): TypedLine[] {
    const current = this.#current;
    if (!current) return this.#lines.likelyNext();
    if (current.done || this.#copied > LONGEST_REDRAW) return [current];
    const begun = current.text.slice(0, this.#copied);
    return [current, ...this.#lines.likelyNext().filter((line) => line !== current && line.text.startsWith(begun))];
  }

  #copyAfter(text: string, starts: number[], following: string): [number, number] | undefined {
    if (this.#depth > 1) return undefined;
    for (const line of this.#candidates()) {
      for (const start of starts) {
        for (const at of this.#offsetsIn(line.text, text.slice(start))) {
          let end = start;
          while (end < text.length && text[end] === line.text[at + end - start]) end++;
          if (end === start || MORE_THAN_DECORATION.test(text.slice(end))) continue;
          if (!this.#current && isAnswer(text.slice(start, end), line.text, following)) continue;
          this.#advance(line, at + end - start, this.#row + text.slice(0, start));
          return [start, end];
        }
      }
    }
    return undefined;
  }

  /** Where in a line a stroke may begin: where the last one ended, or in what is drawn again. */
  #offsetsIn(line: string, stroke: string): number[] {
    if (this.#depth > 0) return this.#current ? [this.#cursor] : [];
    const words = UP_TO_LAST_WORD.exec(stroke)?.[0];
    if (!this.#current || !words) return [this.#cursor, 0];
    const from = Math.max(0, this.#copied - LONGEST_REDRAW);
    const again = line.slice(from, this.#copied + words.length).lastIndexOf(words);
    return again < 0 ? [this.#cursor, 0] : [this.#cursor, 0, from + again];
  }

  #advance(line: TypedLine, cursor: number, lead: string): void {
    if (!this.#current) this.#editorPrompt = lead === '' && this.#promptWasShown ? this.#prompt : lead;
    this.#current = line;
    this.#cursor = cursor;
    this.#copied = Math.max(this.#copied, cursor);
    this.#depth = 0;
    this.#waited = 0;
    this.#promptWasShown = true;
    this.#unprompted = false;
    this.#draftShown = line.state !== 'entered';
  }
}

/** Whether output only happens to begin as the line does, as the answer 5 does after 5 + 0. */
function isAnswer(output: string, line: string, following: string): boolean {
  if (output.trim() === '') return line.trim() !== '';
  return output.length < Math.min(line.length, SHORTEST_WRAPPED_ROW) && /^\r*\n/.test(following);
}
