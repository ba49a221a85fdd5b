import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { fillCommand } from '../../src/suites/fossil/adapter/operations.ts';
import { loadPreset } from '../../src/suites/fossil/adapter/presets.ts';
import { loadAdapter } from '../../src/suites/fossil/index.ts';
import { written } from './support.ts';

const load = (text, more = {}) => loadAdapter(written({ 'mine.yaml': text, ...more }));

test.each([
  ['a flow list', "operations:\n  serve: [tool, serve, '{port}']\n"],
  ['a placeholder without quotes', 'operations:\n  serve: [tool, serve, {port}]\n'],
  ['a block list', 'operations:\n  serve:\n    - tool\n    - serve\n    - {port}\n'],
  ['a list of commands', "operations:\n  serve:\n    - [tool, serve, '{port}']\n"],
  ['a byte-order mark and CRLF', "\uFEFFoperations:\r\n  serve: [tool, serve, '{port}']\r\n"],
])('%s gives the same command', async (_, text) => {
  expect(await load(text)).toMatchObject({ name: 'mine', operations: { serve: [['tool', 'serve', '{port}']] } });
});

test.each([
  ['operations:\n  comit: [a]', /:2:3: .*Did you mean commit\?/],
  ['operations:\n  init: tool init', /:2:3: .*a list of words/],
  ["operations:\n  serve: [a, '{prot}']", /:2:14: there is no \{prot\} here\. Did you mean port\?/],
  ['operations:\n  serve: [a]', /:2:3: serve has to pass \{port\}/],
  ["operations:\n  serve: [[a, '{port}'], [b]]", /:2:3: .*last command/],
  ["operations:\n  push-as: [a, '{url}']", /push-as has to pass \{user\}/],
  ['operations:\n  init: [a, 1.0]', /:2:13: this is read as 1, not as text\. Put it in quotes/],
  ["operations:\n  remove: [a, '--all={files}']", /a word of its own/],
  ['operations:\n  init: [[a], b]', /:2:15: each command should be a list/],
  ['operations:\n  init: [a,\u00a0b]', /no-break space/],
  ['name:\u00a0a\noperations:\n  init: [a]', /Line 1 has a no-break space/],
  ['```yaml\noperations: {}\n```', /Remove the ``` lines/],
  ['', /the file is empty/],
  ['operations: {}', /give at least one of/],
  ['format: 2\noperations:\n  init: [a]', /:1:1: \/format should be /],
])('%j is refused with its place and cause', async (text, message) => {
  await expect(load(text)).rejects.toThrow(message);
});

test('files that an adapter names are found beside it, and other words are left alone', async () => {
  const text = 'operations:\n  init: [bin/tool, tool.js, ./later.js, init, notes.txt]';
  const path = written({ 'a.yaml': text, 'tool.js': '', init: '' });
  const { operations, folder } = await loadAdapter(path);
  expect(folder).toBe(dirname(path));
  expect(operations.init).toEqual([['{here}/bin/tool', '{here}/tool.js', '{here}/./later.js', 'init', 'notes.txt']]);
});

test('values stay single words and are not read again', () => {
  const values = { files: ['a b', '$(x)'], message: '{user} $&', user: 'ada' };
  expect(fillCommand(['{files}', '-m={message}', '{{user}}', `\${user}`], values)).toEqual([
    'a b',
    '$(x)',
    '-m={user} $&',
    '{user}',
    `\${user}`,
  ]);
});

test('the zit preset loads, and says that it is untried', async () => {
  expect((await loadPreset('zit')).name).toContain('untried');
});
