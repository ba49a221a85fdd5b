import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Sieve } from '../../src/recording/sieve.ts';
import { seeded } from '../support/property.ts';

test('a sieve catches each of its strings, of any length and at any place', () => {
  const text = (constraints) => fc.string({ unit: 'binary', ...constraints });
  fc.assert(
    fc.property(
      fc.array(text({ minLength: 1, maxLength: 40 }), { minLength: 1 }),
      text(),
      text(),
      (strings, before, after) => {
        const sieve = new Sieve();
        for (const one of strings) sieve.add(one);
        return strings.every((one) => sieve.mayMatch(before + one + after));
      },
    ),
    seeded(500),
  );
});

test('and lets other text through', () => {
  const sieve = new Sieve();
  for (const one of ['a.c', 'correct-horse-battery']) sieve.add(one);
  expect(sieve.mayMatch('abc, and a line that holds no horse at all')).toBe(false);
});
