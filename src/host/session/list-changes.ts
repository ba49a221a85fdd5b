import * as v from 'valibot';
import type { JsonObject } from '../../suites/mcp/protocol/jsonrpc.ts';
import type { Agreement, Feature } from './agreement.ts';
import { ALL_LISTS, type Catalogue, FEATURE_OF_LIST, type List } from './catalogue.ts';

export const savedLists = v.array(v.tuple([v.picklist(ALL_LISTS), v.nullable(v.string())]));

type SavedLists = v.InferOutput<typeof savedLists>;

/** Remembers the lists as the client may know them, and finds out which of them a new worker has changed. */
export class ListChanges {
  /** Null stands for a list that could not be read, which counts as changed at the next switch. */
  readonly #known: Map<List, { digest: string | null }>;
  readonly #readings = new Map<List, Promise<void>>();

  constructor(
    readonly agreement: Agreement,
    readonly announce: (feature: Feature) => void,
    saved: SavedLists = [],
  ) {
    this.#known = new Map(saved.map(([list, digest]) => [list, { digest }]));
  }

  save(): SavedLists {
    return [...this.#known].map(([list, { digest }]) => [list, digest]);
  }

  /** A list is read only once the client uses it or a reload begins, since a long one can be costly to the server. */
  track(catalogue: Catalogue, list: List, meta: JsonObject | undefined): void {
    if (this.#known.has(list) || !this.agreement.mayOffer(FEATURE_OF_LIST[list])) return;
    const known: { digest: string | null } = { digest: null };
    this.#known.set(list, known);
    const reading = catalogue.digest(list, meta).then((digest) => {
      known.digest = digest ?? null;
    });
    this.#readings.set(list, reading);
  }

  trackAll(catalogue: Catalogue): void {
    if (this.agreement.revision) for (const list of ALL_LISTS) this.track(catalogue, list, this.agreement.meta);
  }

  /** Resolves when the tracked lists have been read. */
  async read(): Promise<void> {
    await Promise.all(this.#readings.values());
  }

  /** The worker has told the client itself. */
  forget(feature: Feature): void {
    for (const list of ALL_LISTS) if (FEATURE_OF_LIST[list] === feature) this.#known.delete(list);
  }

  /** Has a successor read its lists while the incumbent still serves. */
  async preload(catalogue: Catalogue): Promise<void> {
    await Promise.all([...this.#known.keys()].map((list) => catalogue.digest(list, this.agreement.meta)));
  }

  compare(catalogue: Catalogue): void {
    const announced = new Set<Feature>();
    for (const [list, known] of this.#known) {
      void catalogue.digest(list, this.agreement.meta).then((digest) => {
        // If this worker has gone too, the next one is compared instead.
        if (!catalogue.worker.alive || digest === known.digest) return;
        known.digest = digest ?? null;
        const feature = FEATURE_OF_LIST[list];
        if (!announced.has(feature)) this.announce(feature);
        announced.add(feature);
      });
    }
  }
}
