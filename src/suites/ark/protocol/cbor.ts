import { decodeFirst, encode, rfc8949EncodeOptions } from 'cborg';
import { Refusal, refuseOnError } from './refusal.ts';

export type Cbor = number | bigint | string | null | Uint8Array | readonly Cbor[] | ReadonlyMap<number, Cbor>;

export function encodeCbor(value: Cbor): Uint8Array {
  return encode(value, rfc8949EncodeOptions);
}

/** Reads the item at the start of `data`, which must be encoded in the one way that the protocol allows. */
export function decodeLeadingCbor(data: Uint8Array, name: string): [value: unknown, rest: Uint8Array] {
  const [value, rest, canonical] = refuseOnError(`${name} is not CBOR of definite length without tags`, () => {
    const [value, rest] = decodeFirst(data, { useMaps: true, allowIndefinite: false, allowUndefined: false });
    return [value, rest, encodeCbor(value)] as const;
  });
  // Comparing with a new encoding catches long heads and repeated or misordered keys alike.
  if (Buffer.compare(canonical, data.subarray(0, data.length - rest.length)) !== 0) {
    throw new Refusal(`${name} is not canonical CBOR (shortest heads, map keys once each and in order)`);
  }
  return [value, rest];
}

export function decodeCbor(data: Uint8Array, name: string): unknown {
  const [value, rest] = decodeLeadingCbor(data, name);
  if (rest.length > 0) throw new Refusal(`${name} has ${rest.length} trailing bytes`);
  return value;
}

export function asArray(value: unknown, name: string, length: number): unknown[] {
  if (Array.isArray(value) && value.length === length) return value;
  throw new Refusal(`${name} is not an array of ${length}`);
}

export function asBytes(value: unknown, name: string, size?: number): Uint8Array {
  if (!(value instanceof Uint8Array)) throw new Refusal(`${name} is not a byte string`);
  if (size !== undefined && value.length !== size) throw new Refusal(`${name} has ${value.length} bytes, not ${size}`);
  return value;
}

/** The values of a map that has exactly these keys. */
export function asMap(value: unknown, name: string, keys: number[]): unknown[] {
  if (value instanceof Map && value.size === keys.length && keys.every((key) => value.has(key))) {
    return keys.map((key) => value.get(key));
  }
  throw new Refusal(keys.length > 0 ? `${name} is not a map with the keys ${keys.join(', ')}` : `${name} is not empty`);
}

export function asInteger(value: unknown, name: string): number {
  if (typeof value === 'bigint' || Number.isInteger(value)) return Number(value);
  throw new Refusal(`${name} is not an integer`);
}

export function asText(value: unknown, name: string): string {
  if (typeof value === 'string') return value;
  throw new Refusal(`${name} is not text`);
}
