import { ESCAPE } from './escapes.ts';

/** Any run of a secret this long is hidden, so that one that was wrapped, redrawn or cut off is hidden too. */
const FRAGMENT = 8;
const BETWEEN_LETTERS = new RegExp(`${ESCAPE.source}| \\r(?!\\n)|[\\r\\n\\b]`, 'g');
const ASKS_FOR_SECRET =
  /(pass(word|phrase|code)|secret|token|\bpin\b|(api|access|private)[ _-]?key)[^\n]{0,60}[:?›…] ?$/i;

export function asksForSecret(lastLine: string): boolean {
  return ASKS_FOR_SECRET.test(lastLine);
}

/**
 * The same pieces of output with stars for the letters of each secret. A program may spread a secret over reads, rows
 * and colours, and stars, unlike an alias, leave the layout as it was.
 */
export function maskSecrets(pieces: readonly string[], secrets: ReadonlySet<string>): string[] {
  if (secrets.size === 0) return [...pieces];
  const whole = pieces.join('');
  const places: number[] = [];
  let next = 0;
  for (const { index, 0: skipped } of [...whole.matchAll(BETWEEN_LETTERS), { index: whole.length, 0: '' }]) {
    while (next < index) places.push(next++);
    next += skipped.length;
  }
  const letters = whole.replace(BETWEEN_LETTERS, '');
  const masked = whole.split('');
  const hide = (start: number, length: number): void => {
    for (const place of places.slice(start, start + length)) masked[place] = '*';
  };
  for (const secret of secrets) {
    const length = Math.min(FRAGMENT, secret.length);
    const fragments = new Set(
      Array.from({ length: secret.length - length + 1 }, (_, at) => secret.slice(at, at + length)),
    );
    for (const fragment of fragments) {
      for (let at = letters.indexOf(fragment); at >= 0; at = letters.indexOf(fragment, at + 1)) hide(at, length);
      // Control strings, such as a window title, are not among the letters.
      for (let at = whole.indexOf(fragment); at >= 0; at = whole.indexOf(fragment, at + 1))
        masked.fill('*', at, at + length);
    }
  }
  let end = 0;
  return pieces.map((piece) => {
    end += piece.length;
    return masked.slice(end - piece.length, end).join('');
  });
}
