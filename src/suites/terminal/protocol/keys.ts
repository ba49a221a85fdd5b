/** What a terminal sends for keys, pastes and the mouse, after "XTerm Control Sequences". */

const ESC = '\x1b';
const SHIFT = 1;
const ALT = 2;
const CTRL = 4;
const MODIFIERS = new Map([
  ['shift', SHIFT],
  ['alt', ALT],
  ['ctrl', CTRL],
]);

const PLAIN = { Enter: '\r', Tab: '\t', Escape: ESC, Esc: ESC, Backspace: '\x7f', Space: ' ' };
/** Sent as `CSI x`, or as `SS3 x` in application cursor mode. */
const CURSOR = { Up: 'A', Down: 'B', Right: 'C', Left: 'D', Home: 'H', End: 'F' };
const FUNCTION = { F1: 'P', F2: 'Q', F3: 'R', F4: 'S' };
/** Sent as `CSI n ~`. */
const NUMBERED = {
  ...{ Insert: '2', Delete: '3', PageUp: '5', PageDown: '6' },
  ...{ F5: '15', F6: '17', F7: '18', F8: '19', F9: '20', F10: '21', F11: '23', F12: '24' },
};

export const KEY_NAMES: string[] = [PLAIN, CURSOR, FUNCTION, NUMBERED].flatMap(Object.keys);

function lookUp(table: Record<string, string>, name: string): string | undefined {
  return Object.entries(table).find(([known]) => known.toLowerCase() === name.toLowerCase())?.[1];
}

/** The bytes of a key such as `Down`, `q` or `Ctrl+C`, or nothing when a terminal has no such key. */
export function encodeKey(chord: string, applicationCursor: boolean): string | undefined {
  const parts = chord.split(/\+(?=.)/);
  const name = parts.pop() ?? '';
  let modifiers = 0;
  for (const part of parts) {
    const bit = MODIFIERS.get(part.toLowerCase());
    if (bit === undefined) return undefined;
    modifiers |= bit;
  }
  const cursor = lookUp(CURSOR, name);
  const final = cursor ?? lookUp(FUNCTION, name);
  if (final && modifiers) return `${ESC}[1;${modifiers + 1}${final}`;
  if (final) return `${ESC}${cursor && !applicationCursor ? '[' : 'O'}${final}`;
  const number = lookUp(NUMBERED, name);
  if (number) return `${ESC}[${number}${modifiers ? `;${modifiers + 1}` : ''}~`;

  let text = [...name].length === 1 ? name : lookUp(PLAIN, name);
  if (text !== undefined && modifiers & SHIFT) text = text === '\t' ? `${ESC}[Z` : text.toUpperCase();
  if (text !== undefined && modifiers & CTRL) text = withControl(text);
  return text !== undefined && modifiers & ALT ? ESC + text : text;
}

function withControl(character: string): string | undefined {
  if (character === ' ') return '\0';
  if (character === '\x7f') return '\b';
  if (character === '/') return '\x1f';
  return /^[@-_a-z?]$/.test(character) ? String.fromCharCode(character.toUpperCase().charCodeAt(0) ^ 0x40) : undefined;
}

/** The name of the key that sends these bytes, in either cursor mode. */
export function keyNameOf(bytes: string): string | undefined {
  const letters = [...'ABCDEFGHIJKLMNOPQRSTUVWXYZ\\]^_'].map((letter) => `Ctrl+${letter}`);
  const modified = ['Shift', 'Alt', 'Ctrl'].flatMap((modifier) => KEY_NAMES.map((name) => `${modifier}+${name}`));
  return [...KEY_NAMES, ...letters, ...modified].find(
    (name) => encodeKey(name, false) === bytes || encodeKey(name, true) === bytes,
  );
}

export function encodePaste(text: string, bracketed: boolean): string {
  const typed = text.replace(/\r?\n/g, '\r');
  return bracketed ? `${ESC}[200~${typed}${ESC}[201~` : typed;
}

export const MOUSE_ACTIONS = ['click', 'press', 'release', 'drag', 'move', 'scroll-up', 'scroll-down'] as const;
export const MOUSE_BUTTONS = ['left', 'middle', 'right'] as const;
export type MouseTracking = 'none' | 'x10' | 'vt200' | 'drag' | 'any';

export interface MouseAction {
  mouse: (typeof MOUSE_ACTIONS)[number];
  /** Counted from 1. */
  column: number;
  row: number;
  button?: (typeof MOUSE_BUTTONS)[number];
}

/** The report of a mouse action, or nothing when the program has not asked to hear of that kind. */
export function encodeMouse(action: MouseAction, tracking: MouseTracking, sgr: boolean): Buffer | undefined {
  const { mouse, column, row } = action;
  const needs = { click: 1, press: 1, release: 2, 'scroll-up': 2, 'scroll-down': 2, drag: 3, move: 4 }[mouse];
  const level = ['none', 'x10', 'vt200', 'drag', 'any'].indexOf(tracking);
  // The older form holds each coordinate in one byte.
  if (level < needs || (!sgr && Math.max(column, row) > 223)) return undefined;

  const report = (code: number, released = false): Buffer =>
    sgr
      ? Buffer.from(`${ESC}[<${code};${column};${row}${released ? 'm' : 'M'}`)
      : Buffer.of(0x1b, 0x5b, 0x4d, 32 + (released ? 3 : code), 32 + column, 32 + row);
  const button = MOUSE_BUTTONS.indexOf(action.button ?? 'left');
  if (mouse === 'click') return Buffer.concat(level > 1 ? [report(button), report(button, true)] : [report(button)]);
  const code = { press: button, release: button, drag: 32 + button, move: 35, 'scroll-up': 64, 'scroll-down': 65 };
  return report(code[mouse], mouse === 'release');
}
