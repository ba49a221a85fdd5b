import { Refusal } from './refusal.ts';

/** A delimiter with no body. From a host it starts a handshake; from an Ark it says that there is no session. */
export const SIGNAL = Buffer.of(0);

const FULL_BLOCK = 254;

/** COBS-encodes a packet and adds the delimiter. */
export const frame = (packet: Uint8Array): Buffer => frameInPlace(packet.length, (room) => room.set(packet));

/** The same for a packet that `fill` writes where it will be encoded. */
export function frameInPlace(size: number, fill: (packet: Buffer) => void): Buffer {
  const start = Math.floor(size / FULL_BLOCK) + 1;
  const end = start + size;
  const out = Buffer.allocUnsafe(end + 1);
  fill(out.subarray(start, end));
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
