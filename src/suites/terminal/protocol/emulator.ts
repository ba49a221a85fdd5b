import { Unicode11Addon } from '@xterm/addon-unicode11';
import xterm, { type Terminal } from '@xterm/headless';
import { answerWindowQueries } from './queries.ts';

/** An xterm without a window, which sends its answers to queries to `reply`. */
export function newEmulator(cols: number, rows: number, reply: (text: string) => void): Terminal {
  // It passes on only those window queries that are switched on.
  const windowOptions = { getWinSizePixels: true, getCellSizePixels: true, getWinSizeChars: true };
  const terminal = new xterm.Terminal({
    cols,
    rows,
    scrollback: 0,
    windowOptions,
    allowProposedApi: true,
    logLevel: 'off',
  });
  terminal.loadAddon(new Unicode11Addon());
  terminal.unicode.activeVersion = '11';
  terminal.onData(reply);
  answerWindowQueries(terminal, reply);
  return terminal;
}
