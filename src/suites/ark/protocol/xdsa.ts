// xDSA: the IETF composite of ML-DSA-65 and Ed25519. The ML-DSA part comes first in keys and signatures.
import { randomBytes } from 'node:crypto';
import { asBytes } from './cbor.ts';
import { ed25519, mlDsa, sha2 } from './primitives.ts';
import { refuseOnError } from './refusal.ts';

export const VERIFYING_KEY_SIZE = 1984;
export const SIGNATURE_SIZE = 3373;
const ML_DSA_KEY_SIZE = 1952;
const ML_DSA_SIGNATURE_SIZE = 3309;

const LABEL = Buffer.from('COMPSIG-MLDSA65-Ed25519-SHA512');
const PREFIX = Buffer.concat([Buffer.from('CompositeAlgorithmSignatures2025'), LABEL, Buffer.of(0)]);

export interface Signer {
  publicKey: Uint8Array;
  sign(message: Uint8Array): Uint8Array;
}

const representative = (message: Uint8Array): Buffer => Buffer.concat([PREFIX, sha2.sha512(message)]);

export function createSigner(seed: Uint8Array = randomBytes(64)): Signer {
  const lattice = mlDsa.keyPair(seed.subarray(0, 32));
  const curve = ed25519.keyPair(seed.subarray(32));
  return {
    publicKey: Buffer.concat([lattice.publicKey, curve.publicKey]),
    sign(message: Uint8Array): Uint8Array {
      const signed = representative(message);
      return Buffer.concat([mlDsa.sign(signed, lattice.secretKey, LABEL), ed25519.sign(signed, curve.secretKey)]);
    },
  };
}

export function verifySignature(signature: Uint8Array, message: Uint8Array, publicKey: Uint8Array): boolean {
  const signed = representative(message);
  return (
    mlDsa.verify(signature.subarray(0, ML_DSA_SIGNATURE_SIZE), signed, publicKey.subarray(0, ML_DSA_KEY_SIZE), LABEL) &&
    ed25519.verify(signature.subarray(ML_DSA_SIGNATURE_SIZE), signed, publicKey.subarray(ML_DSA_KEY_SIZE))
  );
}

export function asVerifyingKey(value: unknown, name: string): Uint8Array {
  const key = asBytes(value, name, VERIFYING_KEY_SIZE);
  refuseOnError(`the Ed25519 part of ${name} is not a curve point`, () =>
    ed25519.checkPoint(key.subarray(ML_DSA_KEY_SIZE)),
  );
  return key;
}
