import { describe, expect, test } from 'vitest';
import { EditorEcho } from '../../src/suites/terminal/protocol/editor-echo.ts';
import { plainText } from '../../src/suites/terminal/protocol/escapes.ts';
import { failure, run } from './support.ts';

const BRIEF = { timeout: 0.05 };
const typed = (keys, more = {}) => ({ keys, rawMode: true, isText: true, ...more });
const AHEAD = { rawMode: false };

/** Plays input and reads of output, and gives the text that is left as the program's own. */
function own(events) {
  const editor = new EditorEcho();
  let [recent, kept] = ['', ''];
  for (const event of events) {
    if (typeof event !== 'string') {
      editor.typed(event.keys, { ...event, recent });
      continue;
    }
    let done = 0;
    for (const { start, end } of editor.read(event, () => true)) {
      kept += event.slice(done, start);
      done = end;
    }
    kept += event.slice(done);
    recent = (recent + event).slice(-512);
  }
  return plainText(kept);
}

describe("an editor's copy", () => {
  test.each([
    ['drawn once', ['> ', typed('abc\r'), 'abc\r\nabc\r\n> '], '> \nabc\n> '],
    ['drawn in pieces', ['> ', typed('abc\r'), 'a', 'b', 'c', '\r\n', 'abc\r\n'], '> \nabc\n'],
    ['drawn again after a backspace', ['% ', typed('abc\r'), 'a\babc\r\r\nok'], '% \nok'],
    ['coloured afterwards', ['> ', typed('ls -a\r'), 'ls -a\x1b[5D\x1b[34mls\x1b[m -a\r\nok'], '> \nok'],
    ['drawn with its prompt', ['Name? ', typed('ab\r'), '\x1b[GName? a\x1b[GName? ab\r\nHi ab'], 'Name? \nHi ab'],
    ['inside a frame', ['Name\r\n│ _\r\n', typed('ab\r'), '\x1b[A│ a█\x1b[G│ ab█\x1b[B'], 'Name\n│ _\n│ ██'],
    ['of a paste', ['> ', typed('\x1b[200~abc\x1b[201~'), '\x1b[7mabc\x1b[m', typed('\r'), '\r> abc\r\n'], '> \n'],
    ['typed before the launch', [typed('abc\r', AHEAD), 'Hello\r\n> abc\r\nabc\r\n'], 'Hello\n> \nabc\n'],
    ['after an answer like a prompt', ['% ', typed('q\rab\r'), 'q\r\n> ab\r\n% ab\r\n'], '% \n> ab\n% \n'],
    ['read with a new prompt', ['% ', typed('a\rb\r'), 'a\r\n\x1b[J% \x1b[Kb\r\n'], '% \n% \n'],
    ['of lines typed at once', ['> ', typed('6*7\r42\r'), '6*7\r\n42\r\n> 42\r\n42\r\n'], '> \n42\n> \n42\n'],
  ])('is left out when %s', (_, events, left) => {
    expect(own(events)).toBe(left);
  });

  test('is told from an answer that equals the next line, whenever that line is typed', () => {
    const output = '6*7\r\n42\r\n> ';
    for (const cut of [0, 1, 3, 5, 9, 11]) {
      const events = ['> ', typed('6*7\r'), output.slice(0, cut), typed('42\r'), output.slice(cut), '42\r\n42\r\n'];
      expect(own(events.filter(Boolean)), `after ${cut} characters`).toBe('> \n42\n> \n42\n');
    }
  });

  test.each([
    ['an answer that begins like the line', ['> ', typed('5 + 0\r'), '5\r\n']],
    ['an answer that begins with the line', ['Go? ', typed('n\r'), 'no changes\r\n']],
    ['an answer below a hidden line', ['Word: ', typed('abc\r'), '\r\nabc\r\n']],
    ['a quotation', ['ok\r\n', typed('abc\r'), '> abc\r\n', typed('def\r'), '[bot] def\r\n']],
    ['an exclamation', ['> ', typed('abc\r'), 'abc!\r\n']],
    ['the effect of a key', ['count 0', typed('1', { isText: false }), '\rcount 1']],
    ['a full screen', ['\x1b[?1049h> ', typed('abc\r'), 'abc\r\n']],
    ['an answer in line mode', ['> ', typed('abc\r', AHEAD), 'abc\r\n']],
  ])('is not seen in %s', (_, events) => {
    expect(own(events)).toBe(plainText(events.filter((event) => typeof event === 'string').join('')));
  });

  test.each(['text\r\n', '\r\n'])('is no longer looked for in a flood of %j', (row) => {
    const editor = new EditorEcho();
    editor.typed('abc\r', { rawMode: false, isText: true, recent: '' });
    editor.read(row.repeat(40_000), () => false);
    expect(editor.read('> abc\r\n', () => true)).toEqual([]);
  });
});

describe.each([
  ['bash --norc', 'ready> ', ': marker', 'echo marker', 'echo $((6*7))'],
  ['node', '> ', 'void "marker"', '"marker"', '6*7'],
])('in %s', (program, prompt, silent, printing, answer) => {
  const setup = { env: { PS1: prompt } };

  test.each([
    ['expect', (text) => [{ expect: prompt }, { send: text }, { key: 'Enter' }]],
    ['screen', (text) => [{ expect: prompt }, { line: text }]],
  ])('only an answer satisfies %s', async (how, enter) => {
    const steps = [...enter(silent), { line: answer }, { screen: '42' }, { [how]: 'marker', ...BRIEF }];
    const [error] = await Promise.all([
      failure(program, steps, setup),
      run(program, [...enter(printing), { [how]: 'marker' }], setup),
    ]);
    expect(error.step).toBe(steps.length);
    expect(error.message).toContain('only in the echo');
  });

  test('a line that is not entered yet can be seen', async () => {
    await run(program, [{ expect: prompt }, { send: 'xyzzy' }, { screen: '> xyzzy' }, { expect: 'zzy' }], setup);
  });
});
