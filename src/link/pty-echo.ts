import type { LineSettings } from './pty-device.ts';

const NEWLINE = 0x0a;
const RETURN = 0x0d;
const TAB = 0x09;
const NOTHING: Buffer = Buffer.alloc(0);
const LINE_END = Buffer.of(NEWLINE);
const MOST_HELD_BYTES = 64 * 1024;
/** Two parts of a shorter piece could stand in any output by chance. */
const UNMISTAKABLE_BYTES = 12;

type Range = [start: number, end: number];

/**
 * Tells the terminal's echo from the program's output, which arrive mixed in one stream.
 *
 * The kernel's echo follows from the bytes typed and the line settings, and the echo of a line comes before any
 * output that answers it. So the first copy of each predicted piece is the echo, and later copies are the program's.
 * Output is held back for the moment that it takes the echo to come.
 */
export class EchoTracker {
  readonly #emit: (bytes: Buffer, echo: boolean) => void;
  #expected: Buffer[] = [];
  #overdue = false;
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
    for (let [piece] = this.#expected; piece; [piece] = this.#expected) {
      const parts = locate(rest, piece, this.#overdue);
      if (!parts) {
        const cut = this.#overdue || rest.length > MOST_HELD_BYTES ? startOfOverlap(rest, piece) : 0;
        this.#held = Buffer.from(rest.subarray(cut));
        rest = rest.subarray(0, cut);
        break;
      }
      this.#expected.shift();
      this.#overdue = false;
      let done = 0;
      for (const [start, end] of parts) {
        if (start > done) this.#emit(rest.subarray(done, start), false);
        this.#emit(rest.subarray(start, end), true);
        done = end;
      }
      rest = rest.subarray(done);
    }
    if (rest.length > 0) this.#emit(rest, false);
  }

  /** The echo is late, so output no longer waits for it. */
  stopHolding(): void {
    if (this.#overdue) return;
    this.#overdue = true;
    this.read(NOTHING);
  }

  /** Stops waiting for echo that will not come. */
  forget(): void {
    this.stopHolding();
    this.#expected = [];
    this.#overdue = false;
    this.read(NOTHING);
  }
}

/** Where a piece of echo stands: whole, or in two parts when the program printed while the kernel was echoing. */
function locate(bytes: Buffer, piece: Buffer, lastResort: boolean): Range[] | undefined {
  const whole = bytes.indexOf(piece);
  const mayBeSplit = piece.length >= UNMISTAKABLE_BYTES || (whole < 0 && lastResort);
  const split =
    mayBeSplit && whole !== 0 && locateSplit(whole < 0 ? bytes : bytes.subarray(0, whole), piece, lastResort);
  return split || (whole < 0 ? undefined : [[whole, whole + piece.length]]);
}

/** Output mostly comes in whole lines, so a split around anything else is believed only as a last resort. */
function locateSplit(bytes: Buffer, piece: Buffer, lastResort: boolean): Range[] | undefined {
  const starts: number[] = [];
  for (let start = 0; starts.length < piece.length - 1; starts.push(start)) {
    start = bytes.indexOf(piece.subarray(0, starts.length + 1), start);
    if (start < 0) break;
  }
  for (const endOfOutput of lastResort ? [LINE_END, NOTHING] : [LINE_END]) {
    for (let length = starts.length; length > 0; length--) {
      const earliest = starts[length - 1] as number;
      const sought = Buffer.concat([endOfOutput, piece.subarray(length)]);
      const found = bytes.indexOf(sought, earliest + length);
      const start = found < 0 ? -1 : (whereBrokenOff(bytes.subarray(0, found), piece, length) ?? earliest);
      if (found >= 0)
        return [
          [start, start + length],
          [found + endOfOutput.length, found + sought.length],
        ];
    }
  }
  return undefined;
}

/** The place where just this much of the piece stands. Output that resembles the piece goes on as it does. */
function whereBrokenOff(bytes: Buffer, piece: Buffer, length: number): number | undefined {
  const part = piece.subarray(0, length);
  let start = bytes.indexOf(part);
  while (start >= 0 && bytes[start + length] === piece[length]) start = bytes.indexOf(part, start + 1);
  return start < 0 ? undefined : start;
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
