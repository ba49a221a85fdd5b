// Every call into a cryptographic library is here, so that the benchmark can time or replace them all.
import { createCipheriv, createDecipheriv, createHash, createHmac, randomBytes } from 'node:crypto';
import { ml_dsa65 } from '@noble/post-quantum/ml-dsa.js';
import sodium from 'libsodium-wrappers';

await sodium.ready;

export const TAG_SIZE = 16;
const SLICE = 64 * 1024;

export interface KeyPair {
  publicKey: Uint8Array;
  secretKey: Uint8Array;
}

export const mlDsa = {
  keyPair: (seed: Uint8Array): KeyPair => ml_dsa65.keygen(seed),
  // Deterministic, as upstream's signer is, so that its transcripts can be reproduced.
  sign: (message: Uint8Array, secretKey: Uint8Array, context: Uint8Array): Uint8Array =>
    ml_dsa65.sign(message, secretKey, { context, extraEntropy: false }),
  verify: (signature: Uint8Array, message: Uint8Array, publicKey: Uint8Array, context: Uint8Array): boolean =>
    ml_dsa65.verify(signature, message, publicKey, { context }),
};

export const ed25519 = {
  keyPair(seed: Uint8Array): KeyPair {
    const { publicKey, privateKey } = sodium.crypto_sign_seed_keypair(seed);
    return { publicKey, secretKey: privateKey };
  },
  sign: (message: Uint8Array, secretKey: Uint8Array): Uint8Array => sodium.crypto_sign_detached(message, secretKey),
  verify: (signature: Uint8Array, message: Uint8Array, publicKey: Uint8Array): boolean =>
    sodium.crypto_sign_verify_detached(signature, message, publicKey),
  /** Throws unless the key is a point of the curve. */
  checkPoint: (publicKey: Uint8Array): unknown => sodium.crypto_sign_ed25519_pk_to_curve25519(publicKey),
};

export const xWing = {
  publicKey: (seed: Uint8Array): Uint8Array => sodium.crypto_kem_xwing_seed_keypair(seed).publicKey,
  // The library would fetch its randomness one byte at a time.
  encapsulate: (publicKey: Uint8Array): { ciphertext: Uint8Array; sharedSecret: Uint8Array } =>
    sodium.crypto_kem_xwing_enc_deterministic(publicKey, randomBytes(64)),
  decapsulate: (encapsulation: Uint8Array, seed: Uint8Array): Uint8Array =>
    sodium.crypto_kem_xwing_dec(encapsulation, seed),
};

export const sha2 = {
  sha256: (data: Uint8Array): Buffer => createHash('sha256').update(data).digest(),
  sha512: (data: Uint8Array): Buffer => createHash('sha512').update(data).digest(),
  hmac256: (key: Uint8Array, data: Uint8Array): Buffer => createHmac('sha256', key).update(data).digest(),
};

export const chaCha20Poly1305 = {
  /** Fills `packet` with the ciphertext and its tag. Slices spare a large message a second buffer of its size. */
  seal(key: Uint8Array, nonce: Uint8Array, plaintext: Uint8Array, aad: Uint8Array, packet: Uint8Array): void {
    const cipher = createCipheriv('chacha20-poly1305', key, nonce, { authTagLength: TAG_SIZE });
    cipher.setAAD(aad, { plaintextLength: plaintext.length });
    for (let at = 0; at < plaintext.length; at += SLICE)
      packet.set(cipher.update(plaintext.subarray(at, at + SLICE)), at);
    cipher.final();
    packet.set(cipher.getAuthTag(), plaintext.length);
  },
  /** Throws unless the tag matches. */
  open(key: Uint8Array, nonce: Uint8Array, packet: Uint8Array, aad: Uint8Array): Buffer {
    const ciphertext = packet.subarray(0, -TAG_SIZE);
    const decipher = createDecipheriv('chacha20-poly1305', key, nonce, { authTagLength: TAG_SIZE });
    decipher.setAuthTag(packet.subarray(-TAG_SIZE));
    const plaintext = decipher.setAAD(aad, { plaintextLength: ciphertext.length }).update(ciphertext);
    decipher.final();
    return plaintext;
  },
};
