// What sessions carry in a test. The transport treats all of it as opaque bytes.

/** A message that is neither a tag nor a protobuf envelope. */
export const GARBAGE = Buffer.of(7);

export function tagMessage(tag: number): Buffer {
  const message = Buffer.alloc(8);
  message.writeBigInt64BE(BigInt(tag));
  return message;
}

export function tagOf(message: Uint8Array): number | undefined {
  return message.length === 8 ? Number(Buffer.from(message).readBigInt64BE()) : undefined;
}

/** Fields of the envelopes `HostToArk` and `ArkToHost`. */
export const FIELD = {
  id: 1,
  error: 2,
  /** Asks for version numbers, and changes nothing. */
  deviceInfo: 257,
  /** Assigned to no request, so a host's session refuses it without troubling its application. */
  unassigned: 4095,
} as const;

const VARINT = 0;
const FIXED_64 = 1;
const LENGTH_PREFIXED = 2;
const FIXED_32 = 5;

const varint = (value: number): number[] =>
  value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))];

/** An envelope whose content is one empty message. Hosts choose odd ids for their requests, and Arks even ones. */
export function envelope(id: number, field: number): Buffer {
  return Buffer.from([FIELD.id * 8 + VARINT, ...varint(id), ...varint(field * 8 + LENGTH_PREFIXED), 0]);
}

/** The id of a protobuf envelope, or undefined for a message that is not one. */
export function envelopeId(message: Uint8Array): number | undefined {
  let at = 0;
  const readVarint = (): number => {
    let value = 0;
    for (let scale = 1; at < message.length && scale < 2 ** 64; scale *= 128) {
      const byte = message[at++] as number;
      value += (byte % 128) * scale;
      if (byte < 128) return value;
    }
    return Number.NaN;
  };
  let id = 0;
  while (at < message.length) {
    const key = readVarint();
    const type = key % 8;
    const value = type === VARINT || type === LENGTH_PREFIXED ? readVarint() : 0;
    const skipped = { [VARINT]: 0, [FIXED_64]: 8, [LENGTH_PREFIXED]: value, [FIXED_32]: 4 }[type];
    if (key < 8 || skipped === undefined || Number.isNaN(value)) return undefined;
    if (key === FIELD.id * 8 + VARINT) id = value;
    at += skipped;
  }
  return at === message.length ? id : undefined;
}
