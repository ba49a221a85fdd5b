import { type CipherGCMTypes, createCipheriv, createDecipheriv, hkdfSync } from 'node:crypto';
import { KEY_BYTES, KeyPair, sha256 } from './keys.ts';

export const CIPHER_SUITES = ['25519_ChaChaPoly_SHA256', '25519_AESGCM_SHA256'] as const;
export type CipherSuite = (typeof CIPHER_SUITES)[number];

export const TAG_BYTES = 16;
const EMPTY = Buffer.alloc(0);

/** One direction of a Noise session: a key and the count of messages that it has protected. */
export class Cipher {
  readonly #chacha: boolean;
  readonly #key: Buffer;
  #counter = 0n;

  constructor(suite: CipherSuite, key: Buffer) {
    this.#chacha = suite === '25519_ChaChaPoly_SHA256';
    this.#key = key;
  }

  encrypt(plaintext: Buffer, associated: Buffer = EMPTY): Buffer {
    const cipher = createCipheriv(this.#algorithm, this.#key, this.#nonce()).setAAD(associated);
    this.#counter++;
    return Buffer.concat([cipher.update(plaintext), cipher.final(), cipher.getAuthTag()]);
  }

  /** Nothing, and no step of the counter, when the message does not authenticate. */
  decrypt(message: Buffer, associated: Buffer = EMPTY): Buffer | undefined {
    if (message.length < TAG_BYTES) return undefined;
    const decipher = createDecipheriv(this.#algorithm, this.#key, this.#nonce()).setAAD(associated);
    const plaintext = decipher.setAuthTag(message.subarray(-TAG_BYTES)).update(message.subarray(0, -TAG_BYTES));
    try {
      decipher.final();
    } catch {
      return undefined;
    }
    this.#counter++;
    return plaintext;
  }

  get #algorithm(): CipherGCMTypes {
    // The two ciphers have one interface, which Node's types declare twice.
    return this.#chacha ? ('chacha20-poly1305' as CipherGCMTypes) : 'aes-256-gcm';
  }

  #nonce(): Buffer {
    const nonce = Buffer.alloc(12);
    if (this.#chacha) nonce.writeBigUInt64LE(this.#counter, 4);
    else nonce.writeBigUInt64BE(this.#counter, 4);
    return nonce;
  }
}

/** Noise's symmetric state. It is a value, so that message 2 can be tried under a second PSK. */
interface Transcript {
  hash: Buffer;
  chain: Buffer;
  key: Buffer;
}

function derive(chain: Buffer, input: Buffer): [Buffer, Buffer, Buffer] {
  const output = Buffer.from(hkdfSync('sha256', input, chain, EMPTY, 3 * KEY_BYTES));
  return [output.subarray(0, KEY_BYTES), output.subarray(KEY_BYTES, 2 * KEY_BYTES), output.subarray(2 * KEY_BYTES)];
}

function mixHash(state: Transcript, data: Buffer): Transcript {
  return { ...state, hash: sha256(state.hash, data) };
}

function mixKey(state: Transcript, input: Buffer): Transcript {
  const [chain, key] = derive(state.chain, input);
  return { ...state, chain, key };
}

function mixPsk(state: Transcript, psk: Buffer): Transcript {
  const [chain, hashed, key] = derive(state.chain, psk);
  return mixHash({ ...state, chain, key }, hashed);
}

/** The tokens of one message up to its PSK: an ephemeral key, then two shared secrets. */
function mixMessage(state: Transcript, ephemeral: Buffer, secrets: (Buffer | undefined)[]): Transcript | undefined {
  if (!secrets.every((secret) => secret !== undefined)) return undefined;
  return [ephemeral, ...secrets].reduce(mixKey, mixHash(state, ephemeral));
}

export interface SessionKeys {
  send: Cipher;
  receive: Cipher;
  /** `h`, which pairing binds to and a re-handshake takes as its prologue. */
  hash: Buffer;
}

export interface HandshakeOptions {
  suite: CipherSuite;
  prologue: Buffer;
  identity: KeyPair;
  remoteKey: Buffer;
  ephemeral?: KeyPair;
}

function begin({ suite, prologue }: HandshakeOptions, serverKey: Buffer, clientKey: Buffer): Transcript {
  const name = Buffer.from(`Noise_KKpsk2_${suite}`);
  // One suite's name is exactly as long as a hash, and Noise then uses it as it stands.
  const hash = name.length === KEY_BYTES ? name : sha256(name);
  return [prologue, serverKey, clientKey].reduce(mixHash, { hash, chain: hash, key: EMPTY });
}

function split(suite: CipherSuite, { chain, hash }: Transcript, side: 'server' | 'client'): SessionKeys {
  const [toClient, toServer] = derive(chain, EMPTY);
  const [send, receive] = side === 'server' ? [toClient, toServer] : [toServer, toClient];
  return { send: new Cipher(suite, send), receive: new Cipher(suite, receive), hash };
}

export interface Initiation {
  message: Buffer;
  /** Reads message 2 under one PSK. It may be called again with another. */
  finish(reply: Buffer, psk: Buffer): { payload: Buffer; keys: SessionKeys } | undefined;
}

/** Writes message 1 of KKpsk2, as the server. Nothing when the client's key is a point of low order. */
export function initiate(options: HandshakeOptions, payload: Buffer): Initiation | undefined {
  const { suite, identity, remoteKey, ephemeral = new KeyPair() } = options;
  const first = mixMessage(begin(options, identity.publicKey, remoteKey), ephemeral.publicKey, [
    ephemeral.multiply(remoteKey),
    identity.multiply(remoteKey),
  ]);
  if (!first) return undefined;
  const sealed = new Cipher(suite, first.key).encrypt(payload, first.hash);
  return {
    message: Buffer.concat([ephemeral.publicKey, sealed]),
    finish(reply, psk) {
      const [theirs, body] = [reply.subarray(0, KEY_BYTES), reply.subarray(KEY_BYTES)];
      const mixed = mixMessage(mixHash(first, sealed), theirs, [ephemeral.multiply(theirs), identity.multiply(theirs)]);
      if (!mixed) return undefined;
      const second = mixPsk(mixed, psk);
      const opened = new Cipher(suite, second.key).decrypt(body, second.hash);
      return opened && { payload: opened, keys: split(suite, mixHash(second, body), 'server') };
    },
  };
}

export interface Response {
  /** What message 1 carried. It names the PSK to finish with. */
  payload: Buffer;
  finish(payload: Buffer, psk: Buffer): { message: Buffer; keys: SessionKeys };
}

/** Reads message 1 of KKpsk2, as the client. */
export function respond(options: HandshakeOptions, message: Buffer): Response | undefined {
  const { suite, identity, remoteKey, ephemeral = new KeyPair() } = options;
  const [theirs, body] = [message.subarray(0, KEY_BYTES), message.subarray(KEY_BYTES)];
  const first = mixMessage(begin(options, remoteKey, identity.publicKey), theirs, [
    identity.multiply(theirs),
    identity.multiply(remoteKey),
  ]);
  const opened = first && new Cipher(suite, first.key).decrypt(body, first.hash);
  if (!first || !opened) return undefined;
  const mixed = mixMessage(mixHash(first, body), ephemeral.publicKey, [
    ephemeral.multiply(theirs),
    ephemeral.multiply(remoteKey),
  ]);
  if (!mixed) return undefined;
  return {
    payload: opened,
    finish(payload, psk) {
      const second = mixPsk(mixed, psk);
      const sealed = new Cipher(suite, second.key).encrypt(payload, second.hash);
      return {
        message: Buffer.concat([ephemeral.publicKey, sealed]),
        keys: split(suite, mixHash(second, sealed), 'client'),
      };
    },
  };
}
