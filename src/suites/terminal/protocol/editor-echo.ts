import { plainText, positionAfterPlain, startOfUnfinished } from './escapes.ts';
import type { Chunk } from './output.ts';

type Piece = Pick<Chunk, 'raw' | 'echo'>;

const MAX_HELD_CHARACTERS = 64 * 1024;

/**
 * A line editor such as readline turns the terminal's echo off and repeats the typed line itself. That copy proves no
 * more than the terminal's would, so output is held for as long as it only repeats the line.
 */
export class EditorEcho {
  readonly #line: string;
  #held = '';

  constructor(line: string) {
    this.#line = line;
  }

  /** The output so far, once it is known which part of it is the echo. */
  read(output: string): Piece[] | undefined {
    this.#held += output;
    // At the right margin, readline prints a space and a return to force the wrap.
    const whole = this.#held.slice(0, startOfUnfinished(this.#held)).replace(/ \r(?!\n)/g, '\r\r');
    const visible = plainText(whole);
    if (visible.startsWith(this.#line)) {
      const end = positionAfterPlain(whole, this.#line.length);
      return [
        { raw: this.#held.slice(0, end), echo: true },
        { raw: this.#held.slice(end), echo: false },
      ];
    }
    const mayStillRepeat = this.#line.startsWith(visible.replace(/ $/, '')) && this.#held.length < MAX_HELD_CHARACTERS;
    return mayStillRepeat ? undefined : this.release();
  }

  release(): Piece[] {
    return [{ raw: this.#held, echo: false }];
  }
}
