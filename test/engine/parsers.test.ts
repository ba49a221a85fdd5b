import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  isSecretName,
  judgeRecording,
  parseJson,
  printable,
  Random,
  Splitter,
  secretsInArguments,
  secretsInEnvironment,
  secretsInHeader,
  TOO_LONG,
} from 'wireproof';
import { Redactor } from '../../src/recording/redactor.ts';
import { scratch } from '../support/command.ts';
import { seeded } from '../support/property.ts';
import suite from './counter/suite.js';

const cutsOf = (length) =>
  fc.array(fc.nat(length), { maxLength: 8 }).map((cuts) => [0, ...cuts.sort((a, b) => a - b), length]);
const pieces = (whole, cuts) => cuts.slice(1).map((end, index) => whole.slice(cuts[index], end));
const withCuts = (texts) => texts.chain((text) => fc.tuple(fc.constant(text), cutsOf(text.length)));

test('lines do not depend on how the stream was cut, and an overlong one is reported once', () => {
  fc.assert(
    fc.property(withCuts(fc.string({ unit: fc.constantFrom(...'ab\r\n'), maxLength: 60 })), ([text, cuts]) => {
      const splitter = new Splitter(5);
      const lines = pieces(text, cuts).flatMap((piece) =>
        splitter.push(Buffer.from(piece)).map((line) => (line === TOO_LONG ? 'LONG' : `${line}`)),
      );
      const expected = text.split('\n').map((line) => (line.length > 5 ? 'LONG' : line));
      expect(`${splitter.rest()}`).toBe(expected.at(-1) === 'LONG' ? '' : expected.pop());
      expect(lines).toEqual(expected);
    }),
    seeded(),
  );
});

describe('parseJson', () => {
  test('agrees with JSON.parse on whole and damaged text', () => {
    fc.assert(
      fc.property(fc.json(), fc.nat(40), fc.constantFrom('', '"', '\\', '}', ',', '[', '1'), (json, at, damage) => {
        const text = json.slice(0, at) + damage + json.slice(at);
        const parsed = parseJson(text);
        if ('value' in parsed) expect(parsed.value).toEqual(JSON.parse(text));
        else expect(() => JSON.parse(text)).toThrow();
        expect(parseJson(json).facts.duplicateKeys).toBeUndefined();
      }),
      seeded(),
    );
  });

  test('keeps what parsing hides', () => {
    expect(parseJson('{"id":9007199254740993,"a/b":[0,{"v":1.0,"\\u0076":"\\"v\\":"}],"f":1.5}').facts).toEqual({
      duplicateKeys: ['/a~1b/1/v'],
      numbers: { '/id': '9007199254740993', '/a~1b/1/v': '1.0' },
    });
  });
});

describe('redaction', () => {
  const secrets = fc.string({ unit: fc.constantFrom(...'QXZqxz"\\/+ &é'), minLength: 8, maxLength: 20 });

  test('a stream gives what the whole text gives, wherever it is cut', () => {
    const texts = secrets.chain((secret) =>
      fc.tuple(
        fc.constant(secret),
        withCuts(
          fc
            .array(fc.constantFrom(secret, secret.slice(0, 4), '.', '\n'), { maxLength: 6 })
            .map((parts) => parts.join('')),
        ),
      ),
    );
    fc.assert(
      fc.property(texts, ([secret, [text, cuts]]) => {
        const redactor = new Redactor();
        redactor.add(secret);
        const stream = redactor.stream();
        const streamed = pieces(text, cuts).map(stream.push).join('') + stream.flush();
        expect(streamed).toBe(redactor.text(text));
        expect(streamed).not.toContain(secret);
      }),
      seeded(),
    );
  });

  test('every spelling is noticed in a line and replaced in its value', () => {
    fc.assert(
      fc.property(secrets, fc.nat(2), (secret, lead) => {
        const redactor = new Redactor();
        redactor.add(secret);
        const inBase64 = Buffer.from(`${'.'.repeat(lead)}${secret}!`).toString('base64');
        for (const spelling of [secret, JSON.stringify(secret), encodeURIComponent(secret), inBase64]) {
          expect(redactor.mayHoldSecret(JSON.stringify({ spelling }))).toBe(true);
          expect(redactor.value({ spelling }).spelling).toContain('REDACTED_1');
        }
      }),
      seeded(),
    );
  });

  test('a secret field keeps its type, with its length and encoding beside it', () => {
    const redactor = new Redactor({ secretFields: ['*_kc', 'pin'] });
    const notes = [];
    expect(redactor.value({ client_kc: 'abcdef012345', pin: 12, other: 'abcdef012345!' }, notes)).toEqual({
      client_kc: 'REDACTED_1',
      pin: 0,
      other: 'REDACTED_1!',
    });
    expect(notes[0]).toEqual({ alias: 'REDACTED_1', length: 12, encoding: 'hex', path: '/client_kc' });
    expect(redactor.text('{"server_kc": "cut-off-valu')).toMatch(/"server_kc": "REDACTED_\d$/);
  });

  test("a variable that is set to one of the protocol's words damages no frame", () => {
    const redactor = new Redactor({ vocabulary: ['tools/list', '2025-06-18'] });
    for (const value of ['1', 'true', 'tools', '2025-06-18', '4096', 'test']) redactor.add(value);
    expect(redactor.text('tools/list 2025-06-18 true 1 4096 latest test')).toBe(
      'tools/list 2025-06-18 true 1 4096 latest REDACTED_1',
    );
  });

  test('names and arguments that hold secrets are told from those that do not', () => {
    const secret = [
      'GITHUB_TOKEN',
      'apiKey',
      'OPENAI_APIKEY',
      'DB_PASS',
      'MYSQL_PWD',
      'client-secret',
      'PGPASSWORD',
      '--pairing-psk',
    ];
    const plain = ['PWD', 'OLDPWD', 'PATH', 'KEYBOARD', 'SSH_AUTH_SOCK', 'GIT_AUTHOR_NAME', 'MAX_TOKENS', 'TOKEN_FILE'];
    expect([...secret, ...plain].filter(isSecretName)).toEqual(secret);
    const words = [
      '--token',
      'one',
      '--api-key=two',
      '--env=X_SECRET=three',
      'Authorization: Bearer four',
      'https://five@a.test/?key=six&q=no',
      '--port',
      '80',
    ];
    expect(secretsInArguments(words)).toEqual(['one', 'two', 'three', 'four', 'five', 'six']);
  });

  test.each([
    ['{"Authorization": "Bearer hidden", "Api-Version": "2022-06-28"}', ['hidden']],
    ['{"accounts": [{"user": "ann", "apiKey": "hidden"}], "tokens": ["more"]}', ['hidden', 'more']],
    ['Data Source=db,1433;User Id=ann;Password=hidden;', ['hidden']],
    ['Server=db;Uid=ann;Pwd=hidden', ['hidden']],
    ['region=eu,Authorization=Bearer hidden', ['hidden']],
    ['{"key": "colour"}', []],
    ['() { local key=value; token=name; }', []],
  ])('finds what is secret inside the value %s', (value, secrets) => {
    expect(secretsInEnvironment({ SETTINGS: value })).toEqual(secrets);
    expect(secretsInArguments(['--settings', value])).toEqual(secrets);
  });

  test('knows each long cookie alone', () => {
    expect(secretsInHeader('theme=dark; sid=hidden-value').slice(1)).toEqual(['hidden-value']);
  });
});

test('a damaged recording gives a report or a clear refusal', async () => {
  const header = {
    kind: 'header',
    format: 1,
    suite: 'counter',
    seed: 1,
    started: '',
    subject: { name: 'x' },
    settings: {},
  };
  const kinds = ['start', 'plan', 'message', 'malformed', 'step', 'shrunk', 'close', 'observation', 'gap', 'end'];
  const fields = fc.dictionary(
    fc.constantFrom('body', 'label', 'scenarios', 'models', 'reason', 'outcome', 'text', 'title', 'model'),
    fc.jsonValue({ maxDepth: 2 }),
  );
  const events = fc.array(fc.tuple(fc.constantFrom(...kinds), fields), { maxLength: 6 });
  const file = join(scratch(), 'recording.jsonl');
  await fc.assert(
    fc.asyncProperty(events, async (list) => {
      const lines = [header, ...list.map(([kind, more], seq) => ({ seq, t: 0, scenario: 'get', kind, ...more }))];
      writeFileSync(file, lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
      const outcome = await judgeRecording(suite, file).then(
        ({ format }) => format,
        ({ name }) => name,
      );
      expect([1, 'UsageError']).toContain(outcome);
    }),
    seeded(),
  );
});

test('printable text holds no control, direction mark or half character', () => {
  fc.assert(
    fc.property(
      fc.string({ unit: fc.nat(0xffff).map((code) => String.fromCharCode(code % 3 ? code & 0xff : code)) }),
      (text) => {
        expect(printable(`${text}\u202e`)).not.toMatch(/[\p{Cc}\p{Cs}\u202e]/u);
      },
    ),
    seeded(),
  );
});

test("a case's random numbers depend on the seed and its id alone", () => {
  const draw = (seed, id) => new Random(seed, id).bytes(8).toString('hex');
  expect(new Set([draw(1, 'a'), draw(1, 'a'), draw(2, 'a'), draw(1, 'b')]).size).toBe(3);
});
