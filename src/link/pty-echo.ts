import type { LineSettings } from './pty-device.ts';

const NEWLINE = 0x0a;
const RETURN = 0x0d;
const TAB = 0x09;
const NOTHING: Buffer = Buffer.alloc(0);

/**
 * Tells the terminal's echo from the program's output, which arrive mixed in one stream.
 *
 * The kernel's echo follows from the bytes typed and the line settings, and the echo of a line comes before any
 * output that answers it. So the first copy of each predicted piece is the echo, and later copies are the program's.
 */
export class EchoTracker {
  readonly #emit: (bytes: Buffer, echo: boolean) => void;
  #expected: Buffer[] = [];
  #next = 0;
  #held = NOTHING;

  constructor(emit: (bytes: Buffer, echo: boolean) => void) {
    this.#emit = emit;
  }

  get waiting(): boolean {
    return this.#expected.length > 0;
  }

  /** Predicts the echo of bytes that the terminal has accepted. */
  typed(bytes: Buffer, line: LineSettings): void {
    if (!line.echo) return;
    let piece: number[] = [];
    const endPiece = (): void => {
      if (piece.length > 0) this.#expected.push(Buffer.from(piece));
      piece = [];
    };
    for (const byte of bytes) {
      if (byte === NEWLINE || (byte === RETURN && line.returnIsNewline)) {
        // Outside line mode, a newline that was not made from a return is a control character like any other.
        if (byte === NEWLINE && !line.lineMode && line.caretEcho) piece.push(0x5e, 0x4a);
        else piece.push(...(line.newlineAddsReturn ? [RETURN, NEWLINE] : [NEWLINE]));
        endPiece();
      } else if (line.editingKeys.includes(byte)) {
        endPiece();
      } else {
        // A signal key throws away the echo that has not been read yet.
        if (line.signalKeys.includes(byte)) {
          piece = [];
          this.forget();
        }
        const caret = line.caretEcho && byte !== TAB && (byte < 0x20 || byte === 0x7f);
        if (caret) piece.push(0x5e, byte ^ 0x40);
        else piece.push(byte);
      }
    }
    endPiece();
  }

  /** Splits what was read into echo and output. The bytes need to stay valid only during the call. */
  read(bytes: Buffer): void {
    let rest = this.#held.length > 0 ? Buffer.concat([this.#held, bytes]) : bytes;
    this.#held = NOTHING;
    for (let piece = this.#expected[this.#next]; piece; piece = this.#expected[this.#next]) {
      const found = rest.indexOf(piece);
      if (found < 0) {
        const cut = startOfOverlap(rest, piece);
        this.#held = Buffer.from(rest.subarray(cut));
        rest = rest.subarray(0, cut);
        break;
      }
      if (found > 0) this.#emit(rest.subarray(0, found), false);
      this.#emit(piece, true);
      rest = rest.subarray(found + piece.length);
      if (++this.#next === this.#expected.length) this.forget();
    }
    if (rest.length > 0) this.#emit(rest, false);
  }

  /** Stops waiting for echo that will not come. */
  forget(): void {
    this.#expected = [];
    this.#next = 0;
    const held = this.#held;
    this.#held = NOTHING;
    if (held.length > 0) this.#emit(held, false);
  }
}

/** Where the longest end of `bytes` that could be the beginning of `piece` starts. */
function startOfOverlap(bytes: Buffer, piece: Buffer): number {
  const first = piece[0] ?? 0;
  let start = bytes.indexOf(first, Math.max(0, bytes.length - piece.length + 1));
  while (start >= 0 && bytes.compare(piece, 0, bytes.length - start, start) !== 0) {
    start = bytes.indexOf(first, start + 1);
  }
  return start < 0 ? bytes.length : start;
}
