import { describe, expect, test } from 'vitest';
import {
  connectTcp,
  connectWebSocket,
  defineSuite,
  LinkPool,
  listenTcp,
  listenWebSocket,
  memoryLinks,
  Owner,
  Peer,
  runSuite,
} from 'wireproof';
import { until } from '../support/command.ts';

const codec = {
  decode: (chunk) => [{ value: `${chunk}`, frame: { label: 'chunk' } }],
  encode: (text) => ({ wire: Buffer.from(text), frame: { label: 'text' } }),
};

const dialled = (listen, connect, scheme) => async (scope, accept) =>
  connect(scope, `${scheme}://127.0.0.1:${await listen(scope, accept)}`);

const TRANSPORTS = {
  tcp: dialled(listenTcp, connectTcp, 'tcp'),
  websocket: dialled(listenWebSocket, connectWebSocket, 'ws'),
  memory: async (_scope, accept) => {
    const [ours, theirs] = memoryLinks();
    accept(theirs);
    return ours;
  },
};

/** Runs `act` with a peer and the other end of its link, and gives the faults that were recorded. */
async function across(transport, act) {
  const faults = [];
  let thrown: unknown;
  const run = async (scope) => {
    const other = { chunks: [], text: () => other.chunks.join('') };
    const link = await TRANSPORTS[transport](scope, (theirs) => {
      other.link = theirs;
      theirs.read({ data: (chunk) => other.chunks.push(`${chunk}`), closed: (end) => Object.assign(other, { end }) });
    });
    await until(() => other.link);
    await act(new Peer(scope, link, codec), other).catch((error) => {
      thrown = error;
    });
  };
  const plan = () => ({ scenarios: [{ id: 'fault', title: 'A fault', run }] });
  const suite = defineSuite({
    name: 'links',
    title: 'Links',
    spec: { name: 'none', version: '1', url: 'https://example.com' },
    checks: [],
    prepare: () => ({ subject: { name: 'links' }, settings: {}, plan }),
  });
  await runSuite(suite, {
    timeout: 60,
    observer: { event: (event) => event.kind === 'fault' && faults.push(event.fault) },
  });
  if (thrown) throw thrown;
  return faults;
}

describe.each(Object.keys(TRANSPORTS))('faults on %s', (transport) => {
  test('coalesced, split and cut writes', async () => {
    const faults = await across(transport, async (peer, other) => {
      await peer.sendCoalesced(['ab', 'cd']);
      await until(() => other.text() === 'abcd');
      expect(other.chunks).toEqual(['abcd']);
      await peer.sendSplit('efg', () => [1, 2, 9]);
      await peer.sendCut('hijk', -2);
      await until(() => other.text() === 'abcdefghi');
      // Only a link that keeps messages apart is certain not to join the pieces again.
      if (transport !== 'tcp') expect(other.chunks).toEqual(['abcd', 'e', 'f', 'g', 'hi']);
    });
    expect(faults).toEqual(['coalesced write', 'split write', 'cut write']);
  });

  test('chunked reads', async () => {
    await across(transport, async (peer, other) => {
      peer.chunkReads(2);
      await other.link.write(Buffer.from('abcde'));
      expect([await peer.next('1'), await peer.next('2'), await peer.next('3')]).toEqual(['ab', 'cd', 'e']);
    });
  });

  test('a stall holds input back until it ends', async () => {
    const faults = await across(transport, async (peer, other) => {
      peer.stall(true);
      await other.link.write(Buffer.from('held'));
      expect(await peer.next('nothing', undefined, { timeoutMs: 50 })).toBeUndefined();
      peer.stall(false);
      expect(await peer.next('the input')).toBe('held');
    });
    expect(faults).toEqual(['stall', 'resume']);
  });

  test('a half-close follows what was written, and leaves our side reading', async () => {
    await across(transport, async (peer, other) => {
      void peer.send('last');
      peer.halfClose();
      await until(() => other.end);
      expect(other.text()).toBe('last');
      // A WebSocket has no half-closed state, so its other side ends too.
      if (transport === 'websocket') return void expect(await peer.closed('the end')).toMatchObject({ by: 'subject' });
      await other.link.write(Buffer.from('reply'));
      expect(await peer.next('a reply')).toBe('reply');
    });
  });

  test('a reset says no goodbye', async () => {
    await across(transport, async (peer, other) => {
      peer.reset();
      const { reason, code } = await until(() => other.end);
      expect(`${reason} ${code}`).toMatch(/reset|1006/i);
    });
  });
});

describe('a pool of links', () => {
  function pooled() {
    const others = [];
    const pool = new LinkPool(async () => {
      const [ours, theirs] = memoryLinks();
      const other = { link: theirs };
      theirs.read({ data() {}, closed: () => Object.assign(other, { closed: true }) });
      others.push(other);
      return ours;
    });
    const borrow = async (use, options) => {
      const borrower = new Owner();
      const lease = await pool.take(borrower, options);
      const heard = [];
      lease.link.read({ data: (chunk) => heard.push(`${chunk}`), closed: () => heard.push('closed') });
      await use(lease, heard);
      await borrower.release();
      return lease.reused;
    };
    return { others, borrow };
  }
  const keep = (lease) => lease.keep();

  test('lends a kept link again, and its input goes to the new borrower', async () => {
    const { others, borrow } = pooled();
    await borrow(keep);
    const reused = await borrow(async (_lease, heard) => {
      await others[0].link.write('hello');
      await until(() => heard[0] === 'hello');
    });
    expect([reused, await borrow(keep), others.length]).toEqual([true, false, 2]);
    await until(() => others[0].closed);
  });

  test('closes the idle links when a fresh one is wanted', async () => {
    const { others, borrow } = pooled();
    await borrow(keep);
    expect(await borrow(keep, { fresh: true })).toBe(false);
    await until(() => others[0].closed);
  });

  test('never lends a link that spoke while idle, or that has ended', async () => {
    const { others, borrow } = pooled();
    await borrow(keep);
    await others[0].link.write('stray');
    await until(() => others[0].closed);
    const afterStray = await borrow(async (lease, heard) => {
      lease.keep();
      others[1].link.close();
      await until(() => heard[0] === 'closed');
    });
    expect([afterStray, await borrow(keep)]).toEqual([false, false]);
  });
});
