import { readFileSync, writeFileSync } from 'node:fs';
import { deserialize, serialize } from 'node:v8';
import { type Artifact, argumentsOf, parseArtifact } from '../protocol/artifact.ts';
import { algorithmOf, hash } from '../protocol/names.ts';
import { carriedBy, type SyncCard } from '../protocol/sync.ts';
import { applied } from './codec.ts';
import { has } from './defects.ts';

/** The whole repository. It lives for one scenario, so it is simply held in memory and saved as one value. */
export type Store = {
  projectCode: string;
  artifacts: Map<string, Buffer>;
  /** For each artifact that is served as a delta, the name of its base. */
  bases: Map<string, string>;
  shunned: Set<string>;
  /** Names that a peer has announced. */
  announced: Set<string>;
  /** Received deltas that wait for their base. */
  waiting: Map<string, { base: string; delta: Buffer }>;
  /** The shared secret of each user who may push. */
  secrets: Map<string, string>;
  checkedOut?: string;
};

export function emptyStore(projectCode: string): Store {
  return {
    projectCode,
    artifacts: new Map(),
    bases: new Map(),
    shunned: new Set(),
    announced: new Set(),
    waiting: new Map(),
    secrets: new Map(),
  };
}

export function load(file: string): Store {
  return deserialize(readFileSync(file));
}

export function save(file: string, store: Store): void {
  writeFileSync(file, serialize(store));
}

export function put(store: Store, content: Buffer): string {
  const name = hash('sha3-256', content);
  store.artifacts.set(name, content);
  return name;
}

export function structural(store: Store): [name: string, artifact: Artifact][] {
  return [...store.artifacts].flatMap(([name, content]) => {
    const artifact = parseArtifact(content);
    return 'fault' in artifact ? [] : [[name, artifact]];
  });
}

/** Names that the store has heard of and has no content for. */
export function phantoms(store: Store): string[] {
  const clustered = has('ignores-clusters') ? [] : structural(store).flatMap(([, it]) => argumentsOf(it, 'M').flat());
  const bases = [...store.waiting.values()].map(({ base }) => base);
  return [...new Set([...store.announced, ...clustered, ...bases])].filter(
    (name) => !store.artifacts.has(name) && !store.waiting.has(name) && !store.shunned.has(name),
  );
}

/** Takes in an igot, file or cfile card, and passes over any other. */
export function receive(store: Store, card: SyncCard): void {
  if (card.tokens[0] === 'igot') store.announced.add(card.tokens[1] ?? '');
  const carried = carriedBy(card);
  if (!carried) return;
  const { name, base, content } = carried;
  if ('fault' in content) throw new Error(`${name}: ${content.fault}`);
  if (base === undefined) {
    accept(store, name, content);
    return;
  }
  const source = store.artifacts.get(base);
  if (source) accept(store, name, applied(source, content));
  else store.waiting.set(name, { base, delta: content });
}

function accept(store: Store, name: string, content: Buffer): void {
  if (has('sha3-only') && algorithmOf(name) === 'sha1') return;
  if (hash(algorithmOf(name), content) !== name && !has('trusts-received-bytes')) {
    throw new Error(`wrong hash on ${name}`);
  }
  store.artifacts.set(name, content);
  for (const [dependent, { base, delta }] of store.waiting) {
    if (base === name && store.waiting.delete(dependent)) accept(store, dependent, applied(content, delta));
  }
}
