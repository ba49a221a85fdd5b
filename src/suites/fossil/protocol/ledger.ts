import { type Artifact, argumentsOf, filesChecksum, filesOf, parseArtifact } from './artifact.ts';
import { applyDelta, deltaChecksum } from './delta.ts';
import { algorithmOf, hash } from './names.ts';
import { carriedBy, type SyncCard } from './sync.ts';

export type Party = 'subject' | 'fossil';

type Sums<T> = { stated: T; computed: T };

/** What can be worked out about one artifact on the wire. Payloads are not recorded, so the checks read these. */
export type Fact = { sender: Party; name: string } & (
  | { unreadable: string }
  | { hash: string; deltaChecksum?: Sums<number> }
  | { rCard: Sums<string> }
);

type Arrival = { sender: Party; name: string; base: string | undefined; bytes: Buffer };

/** Follows the artifacts of one scenario, so that a delta or an R card can be verified once all it needs has passed. */
export class Ledger {
  readonly #contents = new Map<string, Buffer>();
  readonly #waiting = new Map<string, Arrival[]>();
  readonly #unverifiedCheckIns = new Map<string, Artifact>();

  /** The facts that these cards settle, which may be about cards of an earlier message. */
  enter(sender: Party, cards: readonly SyncCard[]): Fact[] {
    const facts: Fact[] = [];
    const queue: Arrival[] = [];
    for (const { name, base, content } of cards.flatMap((card) => carriedBy(card) ?? [])) {
      if ('fault' in content) facts.push({ sender, name, unreadable: content.fault });
      else queue.push({ sender, name, base, bytes: content });
    }
    // The queue grows while it is read: an artifact releases the deltas that waited for it.
    for (const arrival of queue) {
      const fact = this.#settle(arrival);
      if (fact) facts.push(fact);
      if (!this.#contents.has(arrival.name)) continue;
      queue.push(...(this.#waiting.get(arrival.name) ?? []));
      this.#waiting.delete(arrival.name);
    }
    return [...facts, ...this.#verifyCheckIns()];
  }

  #settle(arrival: Arrival): Fact | undefined {
    const { sender, name, base, bytes } = arrival;
    if (base === undefined) return { sender, name, hash: this.#keep(arrival, bytes) };
    const source = this.#contents.get(base);
    if (!source) {
      this.#waiting.set(base, [...(this.#waiting.get(base) ?? []), arrival]);
      return undefined;
    }
    const result = applyDelta(source, bytes);
    if ('fault' in result) return { sender, name, unreadable: result.fault };
    const sums = { stated: result.statedChecksum, computed: deltaChecksum(result.target) };
    return { sender, name, hash: this.#keep(arrival, result.target), deltaChecksum: sums };
  }

  /** Keeps content that matches its name, and returns its hash either way. */
  #keep({ sender, name }: Arrival, content: Buffer): string {
    const computed = hash(algorithmOf(name), content);
    if (computed === name && !this.#contents.has(name)) {
      this.#contents.set(name, content);
      if (sender === 'subject') this.#noteCheckIn(name, content);
    }
    return computed;
  }

  #noteCheckIn(name: string, content: Buffer): void {
    const artifact = parseArtifact(content);
    if ('kind' in artifact && argumentsOf(artifact, 'R').length > 0) this.#unverifiedCheckIns.set(name, artifact);
  }

  #verifyCheckIns(): Fact[] {
    return [...this.#unverifiedCheckIns].flatMap(([name, checkIn]) => {
      const files = filesOf(checkIn, (wanted) => this.#contents.get(wanted));
      if (!files) return [];
      this.#unverifiedCheckIns.delete(name);
      const stated = argumentsOf(checkIn, 'R')[0]?.[0] ?? '';
      return { sender: 'subject', name, rCard: { stated, computed: filesChecksum(files) } };
    });
  }
}
