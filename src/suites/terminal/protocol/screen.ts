import type { IBufferCell, IBufferLine, Terminal } from '@xterm/headless';
import { type Emulator, importEmulator, type ScreenPicture } from 'wireproof';
import { isOnlyText, shortenScrolling } from './backlog.ts';
import type { MouseTracking } from './keys.ts';
import { answerQueries } from './queries.ts';

type MarkedCell = IBufferCell & { isProtected(): number };

export interface Modes {
  applicationCursor: boolean;
  bracketedPaste: boolean;
  mouseTracking: MouseTracking;
  sgrMouse: boolean;
}

const BACKLOG_CHARACTERS = 256 * 1024;
/** Echo is drawn as protected cells (DECSCA), which look like any other and which programs do not use. */
const MARK_ECHO = '\x1b[1"q$&\x1b[0"q';
// biome-ignore lint/suspicious/noControlCharactersInRegex: it finds an escape sequence
const MAY_CONCEAL = /\x1b\[(?:[\d;]*;)?0?8[;m]/;

let emulator: Emulator;

/** Needed before anybody looks at a screen. Tests of plain text start sooner for not loading it. */
export async function loadEmulator(): Promise<void> {
  emulator ??= await importEmulator();
}

/** What a person would see. Plain text is only emulated when somebody looks. */
export class Screen {
  #columns: number;
  #rows: number;
  readonly #reply: (text: string) => void;
  #terminal: Terminal | undefined;
  readonly #answers: string[] = [];
  #backlog = '';
  #backlogIsText = true;
  #hasEcho = false;
  #hasInvisible = false;
  #loading: Promise<unknown> | undefined;

  constructor(columns: number, rows: number, reply: (text: string) => void) {
    this.#columns = columns;
    this.#rows = rows;
    this.#reply = reply;
  }

  /** Takes output that does not end inside an escape sequence. Queries in it are answered at once. */
  feed(output: string, echo: boolean): void {
    this.#hasEcho ||= echo;
    this.#backlog += echo ? output.replace(/[^\r\n]+/g, MARK_ECHO) : output;
    this.#backlogIsText &&= isOnlyText(output);
    const full = this.#backlog.length > BACKLOG_CHARACTERS;
    if (full) this.#shortenBacklog();
    if (!this.#backlogIsText || (full && this.#backlog.length > BACKLOG_CHARACTERS / 2)) this.#catchUp();
  }

  resize(columns: number, rows: number): void {
    this.#current().resize(columns, rows);
    this.#columns = columns;
    this.#rows = rows;
  }

  get size(): { columns: number; rows: number } {
    return { columns: this.#columns, rows: this.#rows };
  }

  /**
   * A line that wrapped is one line. Invisible text reads as spaces, and so does the echo that is not asked for.
   * `last` asks for that of the lowest line which has any.
   */
  lines(echo: 'all' | 'last' | 'none'): string[] {
    const terminal = this.#current();
    const buffer = terminal.buffer.active;
    const cell = buffer.getNullCell() as MarkedCell;
    const lines: string[] = [];
    let showEcho = echo !== 'none';
    let [line, echoed] = ['', false];
    for (let index = terminal.rows - 1; index >= 0; index--) {
      const row = buffer.getLine(buffer.baseY + index) as IBufferLine;
      const text = row.translateToString(true, 0, terminal.cols);
      const masked = this.#hasInvisible || (this.#hasEcho && !showEcho);
      line = (masked ? visibleText(row, text, cell, showEcho) : text) + line;
      echoed ||= echo === 'last' && visibleText(row, text, cell, false) !== visibleText(row, text, cell, true);
      if (row.isWrapped && index > 0) continue;
      lines.push(line);
      line = '';
      showEcho &&= !echoed;
    }
    return lines.reverse();
  }

  picture(): ScreenPicture {
    return emulator.pictureOf(this.#current());
  }

  isAlternate(): boolean {
    return this.#current().buffer.active.type === 'alternate';
  }

  modes(): Modes {
    const terminal = this.#current();
    const { modes } = terminal;
    return {
      applicationCursor: modes.applicationCursorKeysMode,
      bracketedPaste: modes.bracketedPasteMode,
      mouseTracking: modes.mouseTrackingMode,
      sgrMouse: emulator.internalsOf(terminal).coreMouseService.activeEncoding === 'SGR',
    };
  }

  /** What a shell would inherit that differs from a new terminal. */
  leftovers(): string[] {
    const terminal = this.#current();
    const { modes } = terminal;
    const { coreService, buffer, _inputHandler } = emulator.internalsOf(terminal);
    const pen = _inputHandler.getAttrData();
    const changes = {
      'the alternate screen is still shown': this.isAlternate(),
      'the cursor is hidden': coreService.isCursorHidden,
      'mouse reporting is on': modes.mouseTrackingMode !== 'none',
      'bracketed paste is on': modes.bracketedPasteMode,
      'focus reporting is on': modes.sendFocusMode,
      'cursor keys are in application mode': modes.applicationCursorKeysMode,
      'the keypad is in application mode': modes.applicationKeypadMode,
      'line wrapping is off': !modes.wraparoundMode,
      'insert mode is on': modes.insertMode,
      'a scrolling region is set': buffer.scrollTop > 0 || buffer.scrollBottom < terminal.rows - 1,
      'a colour or style is still selected': !pen.isAttributeDefault(),
    };
    return Object.entries(changes).flatMap(([change, present]) => (present ? [change] : []));
  }

  #shortenBacklog(): void {
    if (!this.#backlogIsText || this.#backlog.length < 4 * this.#columns * this.#rows) return;
    this.#backlog = shortenScrolling(this.#backlog, this.#columns, this.#rows);
  }

  #catchUp(): void {
    if (this.#terminal) this.#current();
    else this.#loading ??= loadEmulator().then(() => this.#current());
  }

  #current(): Terminal {
    this.#loading = undefined;
    if (!this.#terminal) {
      this.#terminal = emulator.newEmulator(this.#columns, this.#rows);
      answerQueries(this.#terminal, (answer) => this.#answers.push(answer));
    }
    this.#shortenBacklog();
    const backlog = this.#backlog;
    this.#backlog = '';
    this.#backlogIsText = true;
    this.#hasInvisible ||= MAY_CONCEAL.test(backlog);
    if (backlog) emulator.writeNow(this.#terminal, backlog);
    if (this.#answers.length > 0) this.#reply(this.#answers.splice(0).join(''));
    return this.#terminal;
  }
}

function visibleText(line: IBufferLine, text: string, cell: MarkedCell, withEcho: boolean): string {
  let kept = '';
  for (let column = 0, seen = 0; seen < text.length; column += cell.getWidth() || 1) {
    line.getCell(column, cell);
    const characters = cell.getChars() || ' ';
    seen += characters.length;
    kept += cell.isInvisible() || (cell.isProtected() && !withEcho) ? ' ' : characters;
  }
  return kept;
}
