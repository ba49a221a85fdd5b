const LEAST_MS = 300;
const MARGIN = 10;

/** How long to wait for a frame before trying to prove that it will not come. It follows the subject's own speed. */
export class Patience {
  readonly #mostMs: number;
  /** The quickest, since the slowest would include the subject's start and every stall of a busy machine. */
  #quickestMs = Number.POSITIVE_INFINITY;

  constructor(mostMs: number) {
    this.#mostMs = mostMs;
  }

  get milliseconds(): number {
    return Math.min(this.#mostMs, Math.max(LEAST_MS, MARGIN * this.#quickestMs));
  }

  /** Times the answer to a hello, which is the most work that either side ever does. */
  async learnFrom<Answer>(answer: Promise<Answer | undefined>): Promise<Answer | undefined> {
    const began = performance.now();
    const value = await answer;
    if (value !== undefined) this.#quickestMs = Math.min(this.#quickestMs, performance.now() - began);
    return value;
  }
}
