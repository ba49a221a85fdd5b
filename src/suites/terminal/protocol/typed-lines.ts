// biome-ignore-all lint/suspicious/noControlCharactersInRegex: keys arrive as control characters

export interface TypedLine {
  text: string;
  /** The terminal was in raw mode when it was typed. */
  toEditor: boolean;
  /** `open` takes more text. A key such as Tab leaves it `edited`, in ways that we cannot know. */
  state: 'open' | 'edited' | 'entered';
  /** The cursor has left its copy. */
  done?: boolean;
}

/** A paste, a special key, or text. */
const KEYSTROKE =
  /\x1b\[200~([^\x1b]*)\x1b\[201~|\x1b\[[0-?]*[ -/]*[@-~]|\x1bO?.|[\x00-\x1f\x7f]|([^\x00-\x1f\x7f]+)/gs;
const MAX_LINES = 10_000;
const LIKELY_AT_EACH_END = 4;

/** The lines that have been typed and that an editor may yet show, oldest first. */
export class TypedLines {
  #lines: TypedLine[] = [];

  get last(): TypedLine | undefined {
    return this.#lines.at(-1);
  }

  /** Says whether the keys began a line, and whether they pressed Enter. Presses of keys are commands, and begin none. */
  add(keys: string, toEditor: boolean, isText: boolean): { began: boolean; entered: boolean } {
    let [began, entered] = [false, false];
    for (const [key, pasted, text = pasted?.replaceAll('\r', '')] of keys.matchAll(KEYSTROKE)) {
      const { last } = this;
      if (key === '\r' || key === '\n') {
        entered = true;
        if (last) last.state = 'entered';
      } else if (last?.state === 'open') {
        if (text) last.text += text;
        else last.state = 'edited';
      } else if (text && isText && this.#lines.length < MAX_LINES) {
        began = true;
        this.#lines.push({ text, toEditor, state: 'open' });
      }
    }
    return { began, entered };
  }

  firstOtherThan(line: TypedLine | undefined): TypedLine | undefined {
    return this.#lines.find((other) => other !== line);
  }

  /** An editor shows the oldest line next, unless some other program has read the earlier ones. */
  likelyNext(): TypedLine[] {
    const newest = Math.max(LIKELY_AT_EACH_END, this.#lines.length - LIKELY_AT_EACH_END);
    return [...this.#lines.slice(0, LIKELY_AT_EACH_END), ...this.#lines.slice(newest)];
  }

  dropThrough(line: TypedLine): void {
    if (line.done) return;
    for (const dropped of this.#lines.splice(0, this.#lines.indexOf(line) + 1)) dropped.done = true;
  }

  dropLast(): void {
    this.#lines.pop();
  }

  clear(): void {
    this.#lines = [];
  }
}
