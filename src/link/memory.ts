import type { Link, Receiver } from './link.ts';

/** One direction of an in-memory link. Delivery waits for a turn of the event loop, as a socket's does. */
class Channel {
  readonly #queue: ((receiver: Receiver) => void)[] = [];
  #receiver: Receiver | undefined;
  #stalled = false;
  #scheduled = false;
  #ended = false;

  attach(receiver: Receiver): void {
    this.#receiver = receiver;
    this.#schedule();
  }

  stall(stalled: boolean): void {
    this.#stalled = stalled;
    this.#schedule();
  }

  send(chunk: Buffer, isText: boolean): void {
    if (!this.#ended) this.#queue.push((receiver) => receiver.data(chunk, isText));
    this.#schedule();
  }

  end(reason?: string): void {
    if (!this.#ended) this.#queue.push((receiver) => receiver.closed({ reason }));
    this.#ended = true;
    this.#schedule();
  }

  #schedule(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    setImmediate(() => {
      this.#scheduled = false;
      if (!this.#receiver || this.#stalled) return;
      for (const deliver of this.#queue.splice(0)) deliver(this.#receiver);
    });
  }
}

/** Two joined ends, for a subject that runs in this process. Each write arrives as one chunk. */
export function memoryLinks(): [Link, Link] {
  const end = (input: Channel, output: Channel): Link => {
    const finish = (reason?: string): void => {
      output.end(reason);
      input.end(reason);
    };
    return {
      transport: 'memory',
      address: 'in process',
      read: (receiver) => input.attach(receiver),
      write: async (data) => output.send(Buffer.from(data), typeof data === 'string'),
      stall: (stalled) => input.stall(stalled),
      halfClose: () => output.end(),
      close: () => finish(),
      reset: () => finish('reset'),
    };
  };
  const [there, back] = [new Channel(), new Channel()];
  return [end(back, there), end(there, back)];
}
