import { Writable } from 'node:stream';
import type { Person } from '../run/prompter.ts';
import type { LiveDisplay } from './display.ts';

async function readLine(prompt: string, hidden: boolean, signal: AbortSignal): Promise<string | undefined> {
  const { createInterface } = await import('node:readline');
  const output = hidden ? new Writable({ write: (_chunk, _encoding, done) => done() }) : process.stderr;
  const reader = createInterface({ input: process.stdin, output, terminal: true, historySize: 0, signal });
  if (hidden) process.stderr.write(prompt);
  // In raw mode Ctrl-C is a key, not a signal.
  reader.on('SIGINT', () => process.kill(process.pid, 'SIGINT'));
  const line = await new Promise<string | undefined>((resolve) => {
    reader.once('close', () => resolve(undefined)).question(prompt, resolve);
  });
  reader.close();
  if (hidden || line === undefined) process.stderr.write('\n');
  return line;
}

/** The person at this terminal, asked one question at a time. With no terminal, that is said once and all is skipped. */
export function personAtTerminal(display: LiveDisplay): Person {
  let turn: Promise<unknown> = Promise.resolve();
  let told = false;
  return {
    get presence() {
      return process.stdin.isTTY ? 'present' : 'absent';
    },
    say(text) {
      if (process.stdin.isTTY) return display.notice(`\n${text}`);
      if (!told)
        display.notice('There is no terminal, so questions for a person are skipped. In CI, pass --auto-answer.');
      told = true;
    },
    async line(prompt, { hidden = false, signal }) {
      if (!process.stdin.isTTY) return undefined;
      const answer = turn.then(() => (signal.aborted ? undefined : readLine(`[${prompt}] > `, hidden, signal)));
      turn = answer;
      return answer;
    },
  };
}
