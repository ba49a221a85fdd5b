/** Each defect, with the test of contract.ts that it fails. */
export const DEFECTS = {
  'wrong-answer': { check: 'adds-a-task', description: 'Confirms a task with the wrong number.' },
  'no-second-prompt': { check: 'prompts-again', description: 'Prints no new prompt after an empty line.' },
  'stack-trace': { check: 'refuses-politely', description: 'Prints a stack trace for an unknown command.' },
  'wrong-status': { check: 'quits-cleanly', description: 'Exits with status 1 after quit.' },
  'ignores-interrupt': { check: 'ends-on-interrupt', description: 'Keeps running after Ctrl-C.' },
  'deaf-to-arrows': {
    check: 'follows-arrow-keys',
    description: 'Turns application cursor mode on, then reads only the normal arrow keys.',
  },
  'ignores-resize': { check: 'redraws-on-resize', description: 'Does not redraw when the terminal changes size.' },
  'ignores-mouse': { check: 'follows-the-mouse', description: 'Asks for mouse reports and does nothing with them.' },
  'leaves-cursor-hidden': {
    check: 'restores-the-terminal',
    description: 'Exits from its full-screen view with the cursor hidden.',
  },
} as const;

export type Defect = keyof typeof DEFECTS;
