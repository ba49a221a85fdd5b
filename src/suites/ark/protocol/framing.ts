import { Refusal } from './refusal.ts';

/** The longest frame body, its delimiter excluded. */
export const MAX_FRAME_SIZE = 2_097_152;
/** The longest message whose sealed packet is certain to fit a frame. */
export const MAX_MESSAGE_SIZE = 2_088_910;
/** A delimiter with no body. From a host it starts a handshake; from an Ark it says that there is no session. */
export const SIGNAL = Buffer.of(0);

const FULL_BLOCK = 254;

/** COBS-encodes the packet that the parts make up, and adds the delimiter. */
export function frame(...parts: Uint8Array[]): Buffer {
  const size = parts.reduce((sum, part) => sum + part.length, 0);
  const start = Math.floor(size / FULL_BLOCK) + 1;
  const end = start + size;
  const out = Buffer.allocUnsafe(end + 1);
  let offset = start;
  for (const part of parts) {
    out.set(part, offset);
    offset += part.length;
  }
  out[end] = 0;

  // A code takes the place of a zero, so bytes move only when a full block adds a code of its own.
  let shift = start - 1;
  let unmoved = start - 1;
  let code = start - 1;
  let zero = out.indexOf(0, start);
  for (;;) {
    if (zero - code <= FULL_BLOCK) {
      out[code] = zero - code;
      if (zero === end) break;
      code = zero;
      zero = out.indexOf(0, zero + 1);
      continue;
    }
    out[code] = 0xff;
    code += FULL_BLOCK;
    if (code + 1 === end) break;
    out.copyWithin(unmoved - shift, unmoved, code + 1);
    unmoved = code;
    shift--;
  }
  out.copyWithin(unmoved - shift, unmoved, end + 1);
  return out.subarray(0, end + 1 - shift);
}

/** Decodes a frame body, which holds no zero. */
export function unframe(body: Uint8Array): Buffer {
  const out = Buffer.from(body);
  let written = 0;
  let unmoved = 1;
  for (let at = 0; at < out.length; ) {
    const code = body[at] as number;
    if (at + code > out.length) {
      throw new Refusal(`the COBS code at byte ${at} reaches past the end of the ${out.length}-byte frame`);
    }
    at += code;
    if (code < 0xff && at < out.length) {
      out[at] = 0;
    } else {
      out.copyWithin(written, unmoved, at);
      written += at - unmoved;
      unmoved = at + 1;
    }
  }
  return out.subarray(0, written);
}

/** Whether the last block of a frame body is full, so that a following `01` adds nothing to its packet. */
export function endsOnFullBlock(body: Uint8Array): boolean {
  let code = 0;
  for (let at = 0; at < body.length; at += code) code = body[at] as number;
  return code === 0xff;
}

/** Cuts a byte stream into frame bodies. An empty body is a signal. */
export class FrameSplitter {
  #pieces: Uint8Array[] = [];
  #size = 0;
  #discarding = false;
  readonly #limit: number;

  constructor(limit = MAX_FRAME_SIZE) {
    this.#limit = limit;
  }

  /** How many bytes wait for their delimiter. */
  get unterminated(): number {
    return this.#size;
  }

  /** An oversized frame is reported once, as soon as it passes the limit, and dropped through its delimiter. */
  push(chunk: Uint8Array): (Buffer | 'oversized')[] {
    const bodies: (Buffer | 'oversized')[] = [];
    for (let start = 0; start < chunk.length; ) {
      const zero = Buffer.prototype.indexOf.call(chunk, 0, start);
      const end = zero < 0 ? chunk.length : zero;
      if (!this.#discarding) {
        this.#pieces.push(chunk.subarray(start, end));
        this.#size += end - start;
        this.#discarding = this.#size > this.#limit;
        if (this.#discarding || zero >= 0) {
          bodies.push(this.#discarding ? 'oversized' : Buffer.concat(this.#pieces, this.#size));
          this.#pieces = [];
          this.#size = 0;
        }
      }
      if (zero >= 0) this.#discarding = false;
      start = end + 1;
    }
    return bodies;
  }
}
