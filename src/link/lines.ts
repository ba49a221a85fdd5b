/** Given once, as soon as a piece passes the limit. The rest of that piece is dropped. */
export const TOO_LONG = Symbol('too long');

/** Cuts a byte stream at a delimiter, by default a newline, in time linear in the input. */
export class Splitter {
  #parts: Buffer[] = [];
  #length = 0;
  #dropping = false;

  constructor(
    readonly longest: number,
    readonly delimiter = 0x0a,
  ) {}

  /** The pieces that this chunk completes, without their delimiters. They may share the chunk's memory. */
  push(chunk: Buffer): (Buffer | typeof TOO_LONG)[] {
    const pieces: (Buffer | typeof TOO_LONG)[] = [];
    for (let start = 0; start < chunk.length; ) {
      const found = chunk.indexOf(this.delimiter, start);
      const end = found === -1 ? chunk.length : found;
      if (!this.#dropping && this.#length + end - start > this.longest) {
        pieces.push(TOO_LONG);
        this.#parts = [];
        this.#length = 0;
        this.#dropping = true;
      }
      if (this.#dropping) {
        this.#dropping = found === -1;
      } else if (found !== -1 && this.#length === 0) {
        pieces.push(chunk.subarray(start, end));
      } else {
        this.#parts.push(chunk.subarray(start, end));
        this.#length += end - start;
        if (found !== -1) pieces.push(this.rest());
      }
      start = end + 1;
    }
    return pieces;
  }

  /** Takes what has come since the last delimiter. */
  rest(): Buffer {
    const rest = Buffer.concat(this.#parts, this.#length);
    this.#parts = [];
    this.#length = 0;
    return rest;
  }
}
