import { createHash, createHmac } from 'node:crypto';
import { invert, mod, pow } from '@noble/curves/abstract/modular.js';
import { bytesToNumberLE, numberToBytesLE } from '@noble/curves/utils.js';
import { KEY_BYTES, KeyPair } from './keys.ts';

// CPACE-X25519-SHA512 of draft-irtf-cfrg-cpace-21, in initiator-responder mode with mutual confirmation.

const PRIME = 2n ** 255n - 19n;
const CURVE_A = 486662n;
const DOMAIN = 'CPace255';
const HASH_BLOCK_BYTES = 128;

function sha512(...parts: (string | Buffer)[]): Buffer {
  return parts.reduce((hash, part) => hash.update(part), createHash('sha512')).digest();
}

/** The draft's `lv_cat`. No part here reaches 128 bytes, so each LEB128 length is one byte. */
function withLengths(...parts: (string | Buffer)[]): Buffer {
  return Buffer.concat(parts.flatMap((part) => [Buffer.of(Buffer.byteLength(part)), Buffer.from(part)]));
}

/** Elligator 2 with Z = 2, giving the u-coordinate alone. */
function mapToCurve(field: bigint): bigint {
  const u = mod(-CURVE_A * invert(1n + 2n * field * field, PRIME), PRIME);
  const onCurve = pow(mod(u * (u * u + CURVE_A * u + 1n), PRIME), (PRIME - 1n) / 2n, PRIME) !== PRIME - 1n;
  return onCurve ? u : mod(-u - CURVE_A, PRIME);
}

export function generator(password: Buffer, channel: Buffer, sessionId: Buffer): Buffer {
  const padding = Buffer.alloc(HASH_BLOCK_BYTES - 1 - withLengths(DOMAIN, password).length);
  const digest = sha512(withLengths(DOMAIN, password, padding, channel, sessionId)).subarray(0, KEY_BYTES);
  return Buffer.from(numberToBytesLE(mapToCurve(BigInt.asUintN(255, bytesToNumberLE(digest))), KEY_BYTES));
}

export interface CPaceOptions {
  side: 'initiator' | 'responder';
  password: Buffer;
  sessionId: Buffer;
  channel: Buffer;
  /** The associated data of the initiator, then of the responder. */
  associated: [string, string];
  scalar?: Buffer;
}

export interface CPaceResult {
  sessionKey: Buffer;
  initiatorTag: Buffer;
  responderTag: Buffer;
}

export interface CPaceRun {
  share: Buffer;
  /** Nothing when the other side's share is a point of low order. */
  finish(theirShare: Buffer): CPaceResult | undefined;
}

export function startCPace({ side, password, sessionId, channel, associated, scalar }: CPaceOptions): CPaceRun {
  const secret = new KeyPair(scalar);
  const share = secret.multiply(generator(password, channel, sessionId));
  if (!share) throw new Error('The CPace generator is a point of low order.');
  return {
    share,
    finish(theirShare) {
      const point = secret.multiply(theirShare);
      if (!point) return undefined;
      const first = withLengths(side === 'initiator' ? share : theirShare, associated[0]);
      const second = withLengths(side === 'initiator' ? theirShare : share, associated[1]);
      const sessionKey = sha512(withLengths(`${DOMAIN}_ISK`, sessionId, point), first, second);
      const tagKey = sha512('CPaceMac', sessionId, sessionKey);
      const tag = (message: Buffer): Buffer => createHmac('sha512', tagKey).update(message).digest();
      return { sessionKey, initiatorTag: tag(first), responderTag: tag(second) };
    },
  };
}
