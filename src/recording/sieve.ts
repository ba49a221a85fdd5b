import { escapeRegExp } from '../data/text.ts';

const PIECE = 8;
/** Wherever a string of this length stands in a text, it covers one whole piece of that text. */
const LONG = 2 * PIECE - 1;

function hashOfPiece(text: string, start: number): number {
  let hash = 0;
  for (let at = start; at < start + PIECE; at++) hash = Math.imul(hash, 0x01000193) ^ text.charCodeAt(at);
  // Small enough to stay an unboxed integer.
  return hash >> 1;
}

/**
 * Tells quickly that a text holds none of many strings. One pattern for them all would have to be compiled again for
 * each new string, and a run that pairs keys learns a thousand of them.
 */
export class Sieve {
  readonly #pieces = new Set<number>();
  readonly #short = new Set<string>();
  #shortPattern: RegExp | undefined;

  add(wanted: string): void {
    if (wanted.length >= LONG) {
      for (let start = 0; start < PIECE; start++) this.#pieces.add(hashOfPiece(wanted, start));
    } else if (!this.#short.has(wanted)) {
      this.#short.add(wanted);
      this.#shortPattern = undefined;
    }
  }

  /** Never false for a text that holds one of the strings, and seldom true for another. */
  mayMatch(text: string): boolean {
    if (this.#short.size > 0) this.#shortPattern ??= new RegExp([...this.#short].map(escapeRegExp).join('|'));
    if (this.#shortPattern?.test(text)) return true;
    if (this.#pieces.size === 0) return false;
    for (let start = 0; start + PIECE <= text.length; start += PIECE) {
      if (this.#pieces.has(hashOfPiece(text, start))) return true;
    }
    return false;
  }
}
