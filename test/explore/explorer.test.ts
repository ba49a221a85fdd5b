import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { describe, expect, test } from 'vitest';
import { defineCheck, defineSuite, runSuite } from 'wireproof';
import { shrink } from '../../src/explore/shrink.ts';
import { scratch } from '../support/command.ts';

/** Steps are digits. `faults` names the checks that a sequence fails, and is told whether its subject is fresh. */
function digits(faults, seen = []) {
  const check = (id) =>
    defineCheck({
      id,
      title: id,
      basis: { level: 'MUST', rule: id },
      watch: (on, verdict) =>
        on('observation', ({ body }) => verdict.expect(!body.includes(id), () => ({ message: id }))),
    });
  const model = {
    name: 'digits',
    states: ['even', 'odd'],
    stepKinds: ['low', 'high', 'unused'],
    stepSchema: v.number(),
    generate: (random) => Array.from({ length: 20 }, () => random.integer(0, 9)),
    async run(scope, steps, { fresh }) {
      seen.push([scope.id, steps.join('')]);
      for (const [index, step] of steps.entries())
        scope.step(step < 5 ? 'low' : 'high', index % 2 ? 'odd' : 'even', step);
      scope.observe('faults', faults(steps.join(''), fresh));
    },
  };
  return defineSuite({
    name: 'digits',
    title: 'Digits',
    spec: { name: 'none', version: '1', url: 'https://example.com' },
    checks: [...'abcdefg'].map(check),
    prepare: () => ({ subject: { name: 'digits' }, settings: {}, plan: () => ({ scenarios: [], models: [model] }) }),
  });
}

const failuresOf = (report) => Object.fromEntries(report.exploration[0].failures.map((found) => [found.check, found]));

describe('exploring', () => {
  test("a case's steps depend on the seed and its id, and on nothing else", async () => {
    const stepsOfThird = async (options) => {
      const seen = [];
      await runSuite(
        digits(() => [], seen),
        { seed: 5, explore: 4, ...options },
      );
      return seen.find(([id]) => id === 'explore/digits/3')[1];
    };
    const steps = await stepsOfThird({});
    for (const options of [
      { explore: 9, jobs: 1 },
      { only: ['explore/digits/3'] },
      { shard: { index: 1, count: 2 } },
    ]) {
      expect(await stepsOfThird(options)).toBe(steps);
    }
    expect(await stepsOfThird({ seed: 6 })).not.toBe(steps);
  });

  test('counts the state and step pairs that were reached', async () => {
    const [{ cases, stepsTaken, reached }] = (
      await runSuite(
        digits(() => []),
        { seed: 1, explore: 3 },
      )
    ).exploration;
    expect([cases, stepsTaken, reached.odd.low + reached.odd.high, reached.odd.unused]).toEqual([3, 60, 30, 0]);
  });

  test('a failure keeps its check while it shrinks, and its file replays', async () => {
    const suite = digits((steps) => [/3.*7/.test(steps) && 'a', steps.length < 2 && 'b']);
    const outputDir = scratch();
    const report = await runSuite(suite, { seed: 1, explore: 10, outputDir });
    expect(failuresOf(report)).toEqual({
      a: expect.objectContaining({ steps: [3, 7], originalSteps: 20, reproduced: true }),
    });
    expect(report.summary.FAIL).toBe(1);
    const replay = join(outputDir, 'replay-a.json');
    expect(JSON.parse(readFileSync(replay, 'utf8')).steps).toEqual([3, 7]);
    expect((await runSuite(suite, { replay })).summary.FAIL).toBe(1);
  });

  test('every failing check is shrunk', async () => {
    const suite = digits((steps) => [...'abcdefg'].filter((_, digit) => steps.includes(`${digit}`)));
    const failures = Object.values(failuresOf(await runSuite(suite, { seed: 1, explore: 10 })));
    expect(failures.map(({ steps }) => steps).sort()).toEqual([[0], [1], [2], [3], [4], [5], [6]]);
  });

  test('a failure that a fresh subject does not show is reported as such, unshrunk', async () => {
    const seen = [];
    const report = await runSuite(
      digits((_, fresh) => (fresh ? [] : ['a']), seen),
      { seed: 1, explore: 1 },
    );
    expect([report.exitCode, failuresOf(report).a.reproduced, failuresOf(report).a.steps.length]).toEqual([
      1,
      false,
      20,
    ]);
    expect(seen).toHaveLength(3);
  });

  test('a mistake in a replay file is named with its place', async () => {
    const replay = join(scratch(), 'steps.json');
    writeFileSync(replay, '\ufeff{"steps": [1,\r\n "two"]}');
    await expect(
      runSuite(
        digits(() => []),
        { replay },
      ),
    ).rejects.toThrow(/steps\.json:2:2/);
  });
});

describe('shrinking', () => {
  const ample = { attempts: 1000, milliseconds: 1e9 };
  const shrunk = async (text, pattern, model = {}, budget = ample) =>
    (await shrink([...text], async (steps) => pattern.test(steps.join('')), model, budget)).join('');

  test('removes steps that can only go together', async () => {
    expect(await shrunk('()()x()y', /^(\(\))*x(\(\))*y/)).toBe('xy');
  });

  test('takes a shorter way to a state', async () => {
    const pattern = /^(abcd|w)xyz!/;
    expect(await shrunk('abcdxyz!', pattern)).toBe('abcdxyz!');
    expect(await shrunk('abcdxyz!', pattern, { shortestWayTo: { there: ['w'] } })).toBe('wxyz!');
  });

  test('simplifies single steps', async () => {
    expect(await shrunk('-X-Y', /x.*y/i, { simplify: (step) => [step.toLowerCase()] })).toBe('xy');
  });

  test('stays within its budget, and gives steps that still fail', async () => {
    let attempts = 0;
    const pattern = { test: (text) => ++attempts > 0 && /a.*b/.test(text) };
    expect(await shrunk(`a${'-'.repeat(50)}b`, pattern, {}, { ...ample, attempts: 5 })).toMatch(/a.*b/);
    expect(attempts).toBe(5);
    expect(await shrunk('-ab', pattern, {}, { ...ample, milliseconds: -1 })).toBe('-ab');
  });
});
