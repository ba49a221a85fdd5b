/** A recording can be of any length, so a map that follows it forgets its older half whenever it is full. */
export class BoundedMap<Key, Value> extends Map<Key, Value> {
  constructor(readonly capacity = 20_000) {
    super();
  }

  override set(key: Key, value: Value): this {
    if (this.size >= this.capacity) {
      for (const old of [...this.keys()].slice(0, this.capacity / 2)) this.delete(old);
    }
    return super.set(key, value);
  }
}
