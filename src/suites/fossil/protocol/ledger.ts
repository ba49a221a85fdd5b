import { type Artifact, argumentsOf, filesChecksum, filesOf, parseArtifact } from './artifact.ts';
import { applyDelta, deltaChecksum, encodeInteger } from './delta.ts';
import { algorithmOf, hash } from './names.ts';
import { carriedBy, type SyncCard } from './sync.ts';

export type Party = 'subject' | 'fossil';

export type Mismatch = {
  name: string;
  about: 'payload' | 'hash' | 'delta checksum' | 'R card';
  expected: string;
  actual: string;
};

/** What one message allowed us to verify of the subject's artifacts. Payloads are not recorded, so checks read this. */
export type Audit = {
  examined: { artifacts: number; deltas: number; rCards: number };
  mismatches: Mismatch[];
};

type Arrival = { sender: Party; name: string; base: string | undefined; bytes: Buffer };

const emptyAudit = (): Audit => ({ examined: { artifacts: 0, deltas: 0, rCards: 0 }, mismatches: [] });

/** Follows the artifacts of one scenario, so that a delta or an R card can be verified once all it needs has passed. */
export class Ledger {
  readonly #contents = new Map<string, Buffer>();
  /** Deltas by the name of their base. */
  readonly #waiting = new Map<string, Arrival[]>();
  readonly #unverifiedCheckIns = new Map<string, Artifact>();

  /** What these cards settle, which may be about cards of an earlier message. */
  enter(sender: Party, cards: readonly SyncCard[]): Audit {
    const audits = { subject: emptyAudit(), fossil: emptyAudit() };
    const queue: Arrival[] = [];
    for (const { name, base, content } of cards.flatMap((card) => carriedBy(card) ?? [])) {
      if ('fault' in content) compare(audits[sender], name, 'payload', 'compressed content', content.fault);
      else queue.push({ sender, name, base, bytes: content });
    }
    // The queue grows while it is read: an artifact releases the deltas that waited for it.
    for (const arrival of queue) {
      this.#settle(arrival, audits[arrival.sender]);
      if (!this.#contents.has(arrival.name)) continue;
      for (const released of this.#waiting.get(arrival.name) ?? []) queue.push(released);
      this.#waiting.delete(arrival.name);
    }
    this.#verifyCheckIns(audits.subject);
    return audits.subject;
  }

  #settle(arrival: Arrival, audit: Audit): void {
    const { name, base, bytes } = arrival;
    const source = this.#contents.get(base ?? '');
    if (base === undefined) {
      this.#keep(arrival, bytes, audit);
    } else if (source) {
      const result = applyDelta(source, bytes);
      audit.examined.deltas++;
      if ('fault' in result) compare(audit, name, 'payload', 'a delta', result.fault);
      else if (this.#keep(arrival, result.target, audit)) {
        const computed = encodeInteger(deltaChecksum(result.target));
        compare(audit, name, 'delta checksum', computed, encodeInteger(result.statedChecksum));
      }
    } else {
      const others = this.#waiting.get(base) ?? [];
      others.push(arrival);
      this.#waiting.set(base, others);
    }
  }

  /** Keeps the content if it matches its name. */
  #keep({ sender, name }: Arrival, content: Buffer, audit: Audit): boolean {
    audit.examined.artifacts++;
    if (!compare(audit, name, 'hash', name, hash(algorithmOf(name), content))) return false;
    if (sender === 'subject' && !this.#contents.has(name)) {
      const artifact = parseArtifact(content);
      if ('kind' in artifact && argumentsOf(artifact, 'R').length > 0) this.#unverifiedCheckIns.set(name, artifact);
    }
    this.#contents.set(name, content);
    return true;
  }

  #verifyCheckIns(audit: Audit): void {
    for (const [name, checkIn] of this.#unverifiedCheckIns) {
      const files = filesOf(checkIn, (wanted) => this.#contents.get(wanted));
      if (!files) continue;
      this.#unverifiedCheckIns.delete(name);
      audit.examined.rCards++;
      compare(audit, name, 'R card', filesChecksum(files), argumentsOf(checkIn, 'R')[0]?.[0] ?? '');
    }
  }
}

function compare(audit: Audit, name: string, about: Mismatch['about'], expected: string, actual: string): boolean {
  if (expected !== actual) audit.mismatches.push({ name, about, expected, actual });
  return expected === actual;
}
