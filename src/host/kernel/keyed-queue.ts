interface Link<T> {
  readonly key: string | undefined;
  readonly value: T;
  previous: Link<T> | undefined;
  next: Link<T> | undefined;
}

/** A first-in, first-out queue in which an entry with a key can also be found and removed in constant time. */
export class KeyedQueue<T> {
  #first: Link<T> | undefined;
  #last: Link<T> | undefined;
  #size = 0;
  readonly #links = new Map<string, Link<T>>();

  get size(): number {
    return this.#size;
  }

  get first(): T | undefined {
    return this.#first?.value;
  }

  has(key: string): boolean {
    return this.#links.has(key);
  }

  push(key: string | undefined, value: T): void {
    const link: Link<T> = { key, value, previous: this.#last, next: undefined };
    if (this.#last) this.#last.next = link;
    else this.#first = link;
    this.#last = link;
    this.#size++;
    if (key !== undefined) this.#links.set(key, link);
  }

  shift(): T | undefined {
    return this.#first && this.#unlink(this.#first);
  }

  remove(key: string): T | undefined {
    const link = this.#links.get(key);
    return link && this.#unlink(link);
  }

  *[Symbol.iterator](): Generator<T> {
    for (let link = this.#first; link; link = link.next) yield link.value;
  }

  #unlink({ key, value, previous, next }: Link<T>): T {
    if (previous) previous.next = next;
    else this.#first = next;
    if (next) next.previous = previous;
    else this.#last = previous;
    this.#size--;
    if (key !== undefined) this.#links.delete(key);
    return value;
  }
}
