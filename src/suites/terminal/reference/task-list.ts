import type { Defect } from './defects.ts';

const CSI = '\x1b[';
const ENTER_FULL_SCREEN = `${CSI}?1049h${CSI}?1h${CSI}?1000h${CSI}?1006h${CSI}?25l`;
const LEAVE_FULL_SCREEN = `${CSI}?1006l${CSI}?1000l${CSI}?1l${CSI}?1049l`;
const SHOW_CURSOR = `${CSI}?25h`;
const FIRST_TASK_ROW = 3;

const print = (text: string): void => void process.stdout.write(text);

/** A small program with a prompt and a full-screen view, which together use all that a contract can check. */
export function runTaskList(defectName: string | undefined): void {
  const defect = defectName as Defect | undefined;
  const tasks = ['Water the plants', 'Tune the piano', 'Call the plumber'];
  let selected: number | undefined;

  const draw = (): void => {
    const rows = tasks.map((task, index) => (index === selected ? `${CSI}7m> ${task}${CSI}0m` : `  ${task}`));
    const title = `${CSI}1;36mTasks${CSI}0m (${process.stdout.columns} columns)`;
    print(
      `${CSI}H${CSI}2J${[title, '', ...rows, '', `${CSI}2mArrows or a click select, q leaves${CSI}0m`].join('\r\n')}`,
    );
  };

  const pressKey = (key: string): void => {
    const arrows = defect === 'deaf-to-arrows' ? CSI : '\x1bO';
    const clickedRow = defect === 'ignores-mouse' ? undefined : /<0;\d+;(\d+)M/.exec(key)?.[1];
    let next = selected ?? 0;
    if (key === `${arrows}A`) next--;
    if (key === `${arrows}B`) next++;
    if (clickedRow) next = Number(clickedRow) - FIRST_TASK_ROW;
    selected = Math.max(0, Math.min(tasks.length - 1, next));
    if (key === 'q') leaveFullScreen();
    else draw();
  };

  const leaveFullScreen = (): void => {
    selected = undefined;
    process.stdin.setRawMode(false);
    print(`${LEAVE_FULL_SCREEN}${defect === 'leaves-cursor-hidden' ? '' : SHOW_CURSOR}tasks> `);
  };

  const obey = (line: string): void => {
    const [command, ...words] = line.trim().split(' ');
    if (command === 'quit') process.exit(defect === 'wrong-status' ? 1 : 0);
    if (command === 'browse') {
      selected = 0;
      process.stdin.setRawMode(true);
      print(ENTER_FULL_SCREEN);
      draw();
      return;
    }
    if (command === 'add') print(`Added task ${tasks.push(words.join(' ')) + (defect === 'wrong-answer' ? 1 : 0)}.\n`);
    else if (command)
      print(`Unknown command.\n${defect === 'stack-trace' ? new Error(command).stack : 'Try add, browse or quit.'}\n`);
    if (command || defect !== 'no-second-prompt') print('tasks> ');
  };

  if (defect === 'ignores-interrupt') process.on('SIGINT', () => {});
  process.stdout.on('resize', () => selected !== undefined && defect !== 'ignores-resize' && draw());
  process.stdin.setEncoding('utf8').on('data', (input: string) => {
    if (selected === undefined) obey(input);
    else for (const key of input.match(/\p{Cc}(?:\[[0-?]*|O).|./gsu) ?? []) pressKey(key);
  });
  print('tasks> ');
}
