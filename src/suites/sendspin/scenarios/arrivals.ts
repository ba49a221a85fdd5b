import { dig, type Link, parseJson, type Receiver, type Scope } from 'wireproof';

const MOST_WAITING = 64;
const MOST_STRANGERS = 20;

/** A connection whose first message has been looked at, and will be read again. */
class Arrival {
  readonly link: Link;
  /** The client_id in its first message, in any dialect. */
  readonly clientId: Promise<string | undefined>;
  closed = false;

  constructor(link: Link) {
    const early: ((to: Receiver) => void)[] = [];
    let receiver: Receiver | undefined;
    let spoken = false;
    const pass = (action: (to: Receiver) => void): void => {
      if (receiver) action(receiver);
      else if (early.push(action) > 1) link.stall(true);
    };
    this.clientId = new Promise((resolve) =>
      link.read({
        data(chunk, isText) {
          const id = spoken ? undefined : dig(parseJson(chunk.toString()), 'value', 'payload', 'client_id');
          spoken = true;
          resolve(typeof id === 'string' ? id : undefined);
          pass((to) => to.data(chunk, isText));
        },
        closed: (end) => {
          this.closed = true;
          resolve(undefined);
          pass((to) => to.closed(end));
        },
      }),
    );
    const read = (to: Receiver): void =>
      queueMicrotask(() => {
        receiver = to;
        for (const action of early.splice(0)) action(to);
        link.stall(false);
      });
    this.link = { ...link, read };
  }
}

/** The connections that clients make to us. The first says which client is judged; the others are turned away. */
export class Arrivals {
  readonly #strangers = new Set<string>();
  #waiting: Arrival[] = [];
  #first: Arrival | undefined;
  #wake = (): void => {};

  constructor(readonly setup: Scope) {}

  async admit(link: Link): Promise<void> {
    const arrival = new Arrival(link);
    this.#first ??= arrival;
    const first = this.#first;
    if (arrival !== first) {
      const [judged, its] = await Promise.all([first.clientId, arrival.clientId]);
      if (first !== this.#first || arrival.closed) return link.close();
      if (its !== judged) return this.#turnAway(link, its);
    }
    this.#waiting = this.#waiting.filter(({ closed }) => !closed);
    if (this.#waiting.push(arrival) > MOST_WAITING) this.#waiting.shift()?.link.close();
    this.#wake();
  }

  /** Settles once `take` has something to give. */
  ready(): Promise<true> {
    return new Promise((resolve) => {
      this.#wake = () => resolve(true);
      if (this.#waiting.some((arrival) => this.#usable(arrival))) resolve(true);
    });
  }

  take(): Link | undefined {
    this.#waiting = this.#waiting.filter((arrival) => this.#usable(arrival));
    return this.#waiting.shift()?.link;
  }

  /** The client has been launched afresh, perhaps with a new identity. */
  reset(): void {
    for (const { link } of this.#waiting.splice(0)) link.close();
    this.#first = undefined;
  }

  /** The first connection is judged even if it is over. A later one that is over, the client has given up on. */
  #usable(arrival: Arrival): boolean {
    return !arrival.closed || arrival === this.#first;
  }

  #turnAway(link: Link, clientId: string | undefined): void {
    link.close();
    const name = `${clientId?.slice(0, 64) ?? 'a client with no client_id'} at ${link.address.replace(/^ws:\/\/(::ffff:)?|:\d+$/g, '')}`;
    if (this.#strangers.has(name) || this.#strangers.size >= MOST_STRANGERS) return;
    this.#strangers.add(name);
    this.setup.notice(`Not judged: ${JSON.stringify(name)}. Only the first client to connect is.`);
    this.setup.observe('subject', { notJudged: [...this.#strangers] });
  }
}
