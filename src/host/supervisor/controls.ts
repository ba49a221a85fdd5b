const ORDER_OF_SIGNAL = { SIGHUP: 'reload', SIGUSR2: 'replace', SIGTERM: 'stop', SIGINT: 'stop' } as const;

export type Order = (typeof ORDER_OF_SIGNAL)[keyof typeof ORDER_OF_SIGNAL];

/** Takes orders from signals for the whole life of the process, and keeps those that come while nobody is in charge. */
export class Controls {
  readonly #waiting = new Set<Order>();
  #obey: ((order: Order) => void) | undefined;

  constructor() {
    for (const [signal, order] of Object.entries(ORDER_OF_SIGNAL)) process.on(signal, () => this.give(order));
  }

  give(order: Order): void {
    if (this.#obey) this.#obey(order);
    else this.#waiting.add(order);
  }

  async during<Value>(work: Promise<Value>, obey: (order: Order) => void): Promise<Value> {
    this.#obey = obey;
    for (const order of this.#waiting) obey(order);
    this.#waiting.clear();
    try {
      return await work;
    } finally {
      this.#obey = undefined;
    }
  }
}
