import fc from 'fast-check';
import { expect, test } from 'vitest';
import { intentOfEnds } from '../../src/host/io/damaged-lines.ts';
import { Splitter } from '../../src/link/lines.ts';

test('the id of a line that is too long is found at either end, however the line is cut into reads', () => {
  const payload = { id: 'inner', text: 'x'.repeat(5000), last: { id: 0 } };
  const id = fc.oneof(fc.nat(), fc.string());
  const keys = fc.shuffledSubarray(['jsonrpc', 'id', 'result'], { minLength: 3 });
  fc.assert(
    fc.property(id, keys, fc.integer({ min: 1, max: 6000 }), (id, keys, size) => {
      const message = { jsonrpc: '2.0', id, result: payload };
      const bytes = Buffer.from(`${JSON.stringify(Object.fromEntries(keys.map((key) => [key, message[key]])))}\n`);
      const found = [];
      const splitter = new Splitter(2000, undefined, ({ head, tail }) =>
        found.push(intentOfEnds(`${head}`, `${tail}`)),
      );
      for (let start = 0; start < bytes.length; start += size) splitter.push(bytes.subarray(start, start + size));
      expect(found).toEqual([{ id: JSON.stringify(id), kind: 'response' }]);
    }),
    { seed: 5, numRuns: 200 },
  );
});
