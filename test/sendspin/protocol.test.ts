import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { generator, startCPace } from '../../src/suites/sendspin/protocol/cpace.ts';
import {
  fragments,
  MAX_PLAINTEXT_BYTES,
  MAX_REASSEMBLED_BYTES,
  Reassembler,
  transportFrames,
} from '../../src/suites/sendspin/protocol/framing.ts';
import { fromBase64Url, KeyPair, pskId, SENTINEL } from '../../src/suites/sendspin/protocol/keys.ts';
import { initiate, respond } from '../../src/suites/sendspin/protocol/noise.ts';
import {
  commitTo,
  decodeDigits,
  decodeToken,
  deriveCode,
  encodeToken,
  PairingRound,
} from '../../src/suites/sendspin/protocol/pairing.ts';
import { seeded } from '../support/property.ts';

const folder = process.env.WIREPROOF_VECTORS;
const vectors = (name) => JSON.parse(readFileSync(join(folder, 'sendspin', name), 'utf8'));
const hex = (text) => Buffer.from(text, 'hex');
const b64 = (text) => Buffer.from(text, 'base64url');
const counting = (from, length) => Buffer.from(Array.from({ length }, (_, at) => from + at));

describe.skipIf(!folder)('outside vectors', () => {
  test('Noise KKpsk2 under both suites', () => {
    const all = vectors('noise-kkpsk2.json');
    expect(all).toHaveLength(2);
    for (const vector of all) {
      const side = (name) => ({
        suite: vector.protocol_name.replace('Noise_KKpsk2_', ''),
        prologue: hex(vector[`${name}_prologue`]),
        identity: new KeyPair(hex(vector[`${name}_static`])),
        ephemeral: new KeyPair(hex(vector[`${name}_ephemeral`])),
        remoteKey: hex(vector[`${name}_remote_static`]),
      });
      const [first, second, ...rest] = vector.messages;
      const psk = hex(vector.init_psks[0]);
      const initiation = initiate(side('init'), hex(first.payload));
      expect(initiation.message).toEqual(hex(first.ciphertext));
      const response = respond(side('resp'), initiation.message);
      expect(response.payload).toEqual(hex(first.payload));
      const client = response.finish(hex(second.payload), psk);
      expect(client.message).toEqual(hex(second.ciphertext));
      expect(initiation.finish(client.message, SENTINEL.key)).toBeUndefined();
      const server = initiation.finish(client.message, psk);
      expect(server.payload).toEqual(hex(second.payload));
      expect(server.keys.hash).toEqual(hex(vector.handshake_hash));
      rest.forEach(({ payload, ciphertext }, at) => {
        const [from, to] = at % 2 === 0 ? [server, client] : [client, server];
        expect(from.keys.send.encrypt(hex(payload))).toEqual(hex(ciphertext));
        expect(to.keys.receive.decrypt(hex(ciphertext))).toEqual(hex(payload));
      });
    }
  });

  test('CPace', () => {
    const { G_25519: vector, X25519_points: points } = vectors('cpace-x25519-draft21.json');
    const shared = {
      password: hex(vector.PRS),
      channel: hex(vector.CI),
      sessionId: hex(vector.sid),
      associated: ['ADa', 'ADb'],
    };
    expect(generator(shared.password, shared.channel, shared.sessionId)).toEqual(hex(vector.g));
    const a = startCPace({ ...shared, side: 'initiator', scalar: hex(vector.ya) });
    const b = startCPace({ ...shared, side: 'responder', scalar: hex(vector.yb) });
    expect([a.share, b.share]).toEqual([hex(vector.Ya), hex(vector.Yb)]);
    expect(a.finish(b.share).sessionKey).toEqual(hex(vector.ISK_IR));
    expect(b.finish(a.share)).toEqual(a.finish(b.share));
    // The draft's other five points are valid once X25519 has cleared bit 255.
    const refused = Object.keys(points).filter((name) => !a.finish(hex(points[name])));
    expect(refused).toEqual([0, 1, 2, 3, 4, 5, 7].map((number) => `Invalid Y${number}`));
  });

  test('pairing by digits, QR code and static code', () => {
    const all = vectors('pairing-rc1.json');
    expect(all).toHaveLength(6);
    for (const vector of all) {
      const [hash, code] = [hex(vector.h_hex), hex(vector.prs_hex)];
      const typed = vector.flow === 'qr_code' ? decodeToken('1', vector.code) : decodeDigits(code.length, vector.code);
      expect(typed.payload).toEqual(code);
      const { suite, pairing_index: pairingIndex, round } = vector;
      const run = new PairingRound({
        side: 'server',
        suite,
        hash,
        pairingIndex,
        round,
        code,
        scalar: hex(vector.server_scalar_hex),
      });
      expect(run.share).toEqual(b64(vector.pake_msg_1));
      const keys = run.finish(b64(vector.pake_msg_2));
      expect([keys.serverTag, keys.clientTag]).toEqual([b64(vector.server_kc), b64(vector.client_kc)]);
      expect(keys.wrapper('psk').decrypt(b64(vector.wrapped_psk))).toEqual(hex(vector.long_term_psk_hex));
      if (vector.flow === 'static') continue;
      const nonce = keys.wrapper('nonce').decrypt(b64(vector.wrapped_nonce_B));
      expect(nonce).toEqual(hex(vector.nonce_B_hex));
      expect(commitTo(nonce)).toEqual(b64(vector.commit_B));
      expect(deriveCode(vector.flow, hash, b64(vector.nonce_A), nonce)).toEqual(code);
    }
  });
});

test("the specification's constants", () => {
  expect(pskId(SENTINEL.key)).toBe('GFsV9tLaSQm9HcFWpKsgYQOr7wFTvNUtkmFwuVz3zoo');
  expect(encodeToken('1', counting(0xe0, 24))).toBe('SP:14DQ6FY7E4XTOP9HJ5LV6Z3PO57YPD4XT6T97N5Y');
});

test('only canonical base64url is read', () => {
  expect(fromBase64Url('AA')).toEqual(Buffer.of(0));
  for (const text of ['AA==', 'AB', '+w', 'A A', 7]) expect(fromBase64Url(text)).toBeUndefined();
  expect(fromBase64Url('AA', 32)).toBeUndefined();
});

test('a token is read in any spelling, and surplus bytes are ignored', () => {
  const spellings = [(token) => token, (token) => ` ${token.toLowerCase()}\r\n`, (token) => token.slice(3)];
  fc.assert(
    fc.property(fc.uint8Array({ minLength: 64, maxLength: 80 }), fc.constantFrom(...spellings), (bytes, spell) => {
      expect(decodeToken('0', spell(encodeToken('0', Buffer.from(bytes)))).payload).toEqual(
        Buffer.from(bytes.subarray(0, 64)),
      );
    }),
    seeded(),
  );
});

test('a bad token or code is refused with its cause', () => {
  expect(decodeToken('0', encodeToken('1', counting(0, 24))).fault).toContain('SP:0');
  expect(decodeToken('0', encodeToken('0', counting(0, 32))).fault).toContain('32 bytes');
  expect(decodeToken('0', 'SP:0!!').fault).toContain('base32');
  expect(decodeDigits(6, '12345').fault).toContain('6 digits');
  expect(decodeDigits(6, ' 123 \u2013 456').payload.toString()).toBe('123456');
});

describe('fragments', () => {
  test('of any size join to the message', () => {
    fc.assert(
      fc.property(fc.uint8Array({ maxLength: 300 }), fc.integer({ min: 1, max: 400 }), (body, size) => {
        const message = Buffer.of(4, ...body);
        const joiner = new Reassembler();
        const results = fragments(message, size).map((frame) => joiner.push(frame));
        expect(results.pop().message).toEqual(message);
        expect(results.every((result) => result.pending)).toBe(true);
      }),
      seeded(),
    );
  });

  test('are used only past the size of a Noise message', () => {
    const sizes = (length) => transportFrames(Buffer.alloc(length)).map((frame) => frame.length);
    expect(sizes(MAX_PLAINTEXT_BYTES)).toEqual([65_519]);
    expect(sizes(MAX_PLAINTEXT_BYTES + 1)).toEqual([65_519, 5]);
  });

  test('in any order never throw, and never give a fragment as a message', () => {
    const frames = fc.array(fc.array(fc.integer({ min: 0, max: 4 }), { minLength: 1, maxLength: 4 }));
    fc.assert(
      fc.property(frames, (sequence) => {
        const joiner = new Reassembler();
        for (const frame of sequence) expect(joiner.push(Buffer.from(frame)).message?.[0]).not.toBe(1);
      }),
      seeded(),
    );
  });

  test('that never end meet a limit', () => {
    const joiner = new Reassembler();
    joiner.push(Buffer.of(1, 2, 0));
    const more = Buffer.concat([Buffer.of(1, 0), Buffer.alloc(65_000)]);
    const results = Array.from({ length: MAX_REASSEMBLED_BYTES / 64_000 }, () => joiner.push(more));
    expect(results.at(-1)).toEqual({ fault: 'too-large' });
  });
});
