const DIGITS = '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz~';
const MAX_INTEGER = 0xffff_ffff;

/** A few bytes of delta can ask for gigabytes. No target in this suite comes near this. */
export const MAX_TARGET_BYTES = 64 * 1024 * 1024;

export type Segment = { insert: Buffer } | { copy: number; from: number };

export type AppliedDelta = { target: Buffer; statedChecksum: number } | { fault: string };

/** The format's document gives the modulus as 2^32-1, but every release of fossil wraps at 2^32. */
export function deltaChecksum(target: Buffer): number {
  const whole = target.length - (target.length % 4);
  let sum = 0;
  for (let at = 0; at < whole; at += 4) sum = (sum + target.readUInt32BE(at)) >>> 0;
  return (sum + Buffer.concat([target.subarray(whole)], 4).readUInt32BE()) >>> 0;
}

export function encodeInteger(value: number): string {
  return (value >= 64 ? encodeInteger(Math.floor(value / 64)) : '') + DIGITS[value % 64];
}

export function writeDelta(segments: readonly Segment[], target: Buffer, checksum = deltaChecksum(target)): Buffer {
  const parts = segments.flatMap((segment) =>
    'insert' in segment
      ? [Buffer.from(`${encodeInteger(segment.insert.length)}:`), segment.insert]
      : [Buffer.from(`${encodeInteger(segment.copy)}@${encodeInteger(segment.from)},`)],
  );
  const header = Buffer.from(`${encodeInteger(target.length)}\n`);
  return Buffer.concat([header, ...parts, Buffer.from(`${encodeInteger(checksum)};`)]);
}

/** Applies a delta as the format's document describes. The checksum is returned for the caller to compare. */
export function applyDelta(source: Buffer, delta: Buffer): AppliedDelta {
  let at = 0;
  const fault = (reason: string): AppliedDelta => ({ fault: `${reason} (at byte ${at} of the delta)` });
  const readInteger = (): { value: number; mark: string } | undefined => {
    const start = at;
    let value = 0;
    for (; at < delta.length && value <= MAX_INTEGER; at++) {
      const digit = DIGITS.indexOf(String.fromCharCode(delta.readUInt8(at)));
      if (digit < 0) break;
      value = value * 64 + digit;
    }
    if (at === start || at === delta.length || value > MAX_INTEGER) return undefined;
    return { value, mark: String.fromCharCode(delta.readUInt8(at++)) };
  };

  const header = readInteger();
  if (header?.mark !== '\n') return fault('the delta does not begin with a size and a newline');
  if (header.value > MAX_TARGET_BYTES) return fault(`the header announces ${header.value} bytes`);
  const target = Buffer.alloc(header.value);
  let written = 0;
  for (let next = readInteger(); next; next = readInteger()) {
    let piece: Buffer;
    if (next.mark === ';') {
      if (written < target.length) return fault(`the segments make ${written} bytes, not ${target.length}`);
      return at === delta.length ? { target, statedChecksum: next.value } : fault('bytes follow the trailer');
    } else if (next.mark === ':') {
      if (next.value > delta.length - at) return fault('a literal runs past the end of the delta');
      piece = delta.subarray(at, at + next.value);
      at += next.value;
    } else if (next.mark === '@') {
      const offset = readInteger();
      if (offset?.mark !== ',') return fault('a copy does not end with an offset and a comma');
      if (offset.value + next.value > source.length) return fault('a copy runs past the end of the source');
      piece = source.subarray(offset.value, next.value === 0 ? source.length : offset.value + next.value);
    } else {
      return fault(`${JSON.stringify(next.mark)} is not an operator`);
    }
    if (written + piece.length > target.length) return fault(`the segments make more than ${target.length} bytes`);
    written += piece.copy(target, written);
  }
  return fault('expected a 32-bit integer and an operator, or the trailer');
}
