import type { Step } from '../contract/steps.ts';
import type { Test } from '../contract/test.ts';

const PROMPT: Step = { expect: 'tasks> ' };
/** The demo's other waits are short, so that a defect shows quickly. */
const START_SECONDS = 30;
const BROWSE: Step[] = [{ line: 'browse' }, { screen: '> Water the plants' }];

const SCRIPTS: [id: string, statement: string, steps: Step[]][] = [
  ['adds-a-task', 'add confirms a new task with its number', [{ line: 'add Buy milk' }, { expect: 'Added task 4.' }]],
  ['prompts-again', 'An empty line brings the prompt back', [{ key: 'Enter' }, PROMPT]],
  [
    'refuses-politely',
    'An unknown command gets advice, not a stack trace',
    [{ line: 'frobnicate' }, { expect: 'Unknown command' }, PROMPT, { absent: { pattern: '(?m)^\\s+at ' } }],
  ],
  ['quits-cleanly', 'quit exits with status 0', [{ line: 'quit' }, { exit: 0 }]],
  ['ends-on-interrupt', 'Ctrl-C ends the program', [{ key: 'Ctrl+C' }, { exit: 'SIGINT' }]],
  [
    'follows-arrow-keys',
    'The arrow keys move the selection',
    [...BROWSE, { key: 'Down Down Up' }, { screen: '> Tune the piano' }, { notOnScreen: '> Water' }],
  ],
  [
    'redraws-on-resize',
    'The full-screen view follows the size of the terminal',
    [...BROWSE, { resize: '60x20' }, { screen: '(60 columns)' }],
  ],
  [
    'follows-the-mouse',
    'A click selects a task',
    [...BROWSE, { mouse: 'click', column: 5, row: 5 }, { screen: '> Call the plumber' }],
  ],
  [
    'restores-the-terminal',
    'The terminal is as it was after the full-screen view',
    [...BROWSE, { key: 'q' }, PROMPT, { line: 'quit' }, { restored: true }],
  ],
];

/** The contract that the reference subject, started by this shell line, keeps. */
export function referenceTests(run: string): Test[] {
  return SCRIPTS.map(([id, statement, steps]) => ({
    id: `demo.${id}`,
    statement,
    file: 'docs/terminal.md',
    kind: 'script',
    script: { run, steps: [{ ...PROMPT, timeout: START_SECONDS }, ...steps] },
  }));
}
