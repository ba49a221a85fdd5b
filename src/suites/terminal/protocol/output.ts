import { EscapeJoiner, plainText, positionAfterPlain } from './escapes.ts';
import type { Pattern } from './pattern.ts';

/** How much output is kept for steps that have not looked at it yet. */
export const MAX_UNREAD_CHARACTERS: number = 4 * 1024 * 1024;

export interface Chunk {
  /** As it was read. */
  readonly raw: string;
  /** The same with escape sequences kept in one piece: it may begin in the chunk before and stop short of the end. */
  readonly whole: string;
  /** How much of `whole` came from earlier chunks. */
  readonly carried: number;
  readonly echo: boolean;
}

/** A place in the output: a chunk by its number since launch, and an offset in its raw text. */
export interface Position {
  chunk: number;
  offset: number;
}

export interface View {
  /** Keep escape sequences and returns. */
  raw?: boolean;
  /** Let the echo of what was typed count as output. */
  echo?: boolean;
}

export const LAUNCH: Position = { chunk: 0, offset: 0 };

/** The recent output of one program, in the pieces that it came in. */
export class Output {
  readonly #chunks = new Map<number, Chunk>();
  readonly #joiner = new EscapeJoiner();
  #first = 0;
  #characters = 0;

  /** The number of the oldest chunk that is still kept. */
  get first(): number {
    return this.#first;
  }

  get end(): number {
    return this.#first + this.#chunks.size;
  }

  at(index: number): Chunk | undefined {
    return this.#chunks.get(index);
  }

  add(raw: string, echo: boolean): void {
    const carried = echo ? 0 : this.#joiner.unfinished.length;
    const chunk = { raw, whole: echo ? raw : this.#joiner.whole(raw), carried, echo };
    this.#chunks.set(this.end, chunk);
    this.#characters += weight(chunk);
    while (this.#characters > MAX_UNREAD_CHARACTERS) {
      this.#characters -= weight(this.#chunks.get(this.#first) as Chunk);
      this.#chunks.delete(this.#first++);
    }
  }
}

/** Tiny chunks cost more memory than their text. */
function weight(chunk: Chunk): number {
  return chunk.raw.length + 16;
}

interface Piece {
  index: number;
  chunk: Chunk;
  /** Where the piece starts in the chunk's text for this view. */
  from: number;
  text: string;
}

/** One pattern's search through output that is still arriving. Only new text, and a bounded overlap, is scanned. */
export class Search {
  /** Output went out of memory before this search saw it. */
  missedOutput = false;
  readonly #output: Output;
  readonly #pattern: Pattern;
  readonly #view: View;
  readonly #pieces: Piece[] = [];
  readonly #draftStart: () => number | undefined;
  #next: Position;
  #text = '';
  /** Once text has been dropped, the first character is only there so that `^` does not match after it. */
  #from = 0;
  #scanned = false;

  /** Echo counts as output from the chunk that `draftStart` gives. */
  constructor(
    output: Output,
    pattern: Pattern,
    view: View,
    start: Position,
    draftStart = (): number | undefined => undefined,
  ) {
    this.#draftStart = draftStart;
    this.#output = output;
    this.#pattern = pattern;
    this.#view = view;
    this.#next = start;
  }

  /** Looks at what has arrived, and gives the place just after the first match. */
  advance(): Position | undefined {
    const output = this.#output;
    if (this.#next.chunk < output.first) {
      this.missedOutput = true;
      this.#next = { chunk: output.first, offset: 0 };
    }
    while (this.#next.chunk < output.end || !this.#scanned) {
      // A step that is far behind must not pay for all the output after its match.
      const enough = this.#text.length * 2 + 64;
      while (this.#next.chunk < output.end && this.#text.length < enough) this.#take();
      this.#scanned = true;
      const found = this.#scan();
      if (found) return found;
      this.#dropScanned();
    }
    return undefined;
  }

  #take(): void {
    const { chunk: index, offset } = this.#next;
    let chunk = this.#output.at(index) as Chunk;
    if (chunk.echo && index >= (this.#draftStart() ?? Number.POSITIVE_INFINITY)) chunk = { ...chunk, echo: false };
    const { raw, echo } = this.#view;
    const from = raw || offset === 0 ? offset : offset + chunk.carried;
    let text = raw ? chunk.raw.slice(from) : plainText(chunk.whole.slice(from));
    // The echo's line ends stay, so that an answer still begins a line of its own.
    if (chunk.echo && !echo) text = text.replace(/[^\r\n]+/g, '');
    if (text !== '') this.#pieces.push({ index, chunk, from, text });
    this.#text += text;
    this.#next = { chunk: index + 1, offset: 0 };
  }

  #scan(): Position | undefined {
    for (let from = this.#from; from <= this.#text.length; ) {
      const span = this.#pattern.find(this.#text, from);
      if (!span) return undefined;
      // `$` must not match where our own batch happens to end.
      if (span.end === this.#text.length && !this.#pattern.literal && this.#next.chunk < this.#output.end)
        return undefined;
      if (span.end === 0) return this.#pieces[0] ? this.#positionIn(this.#pieces[0], 0) : this.#next;
      let pieceEnd = 0;
      let earned = this.#view.echo === true || span.start === span.end;
      for (const piece of this.#pieces) {
        pieceEnd += piece.text.length;
        earned ||= pieceEnd > span.start && !piece.chunk.echo;
        if (pieceEnd < span.end) continue;
        if (earned) return this.#positionIn(piece, piece.text.length - (pieceEnd - span.end));
        break;
      }
      from = span.start + 1;
    }
    return undefined;
  }

  #positionIn({ index, chunk, from }: Piece, length: number): Position {
    if (length > 0 && chunk.echo && !this.#view.echo) return { chunk: index + 1, offset: 0 };
    if (this.#view.raw) return { chunk: index, offset: from + length };
    const offset = from + positionAfterPlain(chunk.whole.slice(from), length) - chunk.carried;
    return { chunk: index, offset: Math.max(0, offset) };
  }

  #dropScanned(): void {
    let dropped = 0;
    const spare = this.#text.length - this.#pattern.reach - 1;
    for (let piece = this.#pieces[0]; piece && dropped + piece.text.length <= spare; piece = this.#pieces[0]) {
      dropped += piece.text.length;
      this.#pieces.shift();
    }
    this.#text = this.#text.slice(dropped);
    this.#from = Math.max(this.#from - dropped, spare - dropped + 1, 0);
  }
}
