import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { type Artifact, argumentsOf, type Card, filesChecksum, filesOf, writeArtifact } from '../protocol/artifact.ts';
import { escapeText } from '../protocol/names.ts';
import { rCard } from './codec.ts';
import { has } from './defects.ts';
import { put, type Store, structural } from './store.ts';

function checkIns(store: Store): Map<string, Artifact> {
  return new Map(structural(store).filter(([, artifact]) => artifact.kind === 'check-in'));
}

function branchOf(history: Map<string, Artifact>, name: string | undefined): string | undefined {
  const checkIn = history.get(name ?? '');
  if (!checkIn) return undefined;
  const tag = argumentsOf(checkIn, 'T').find(([tagName]) => tagName?.slice(1) === 'branch');
  return tag?.[2] ?? branchOf(history, argumentsOf(checkIn, 'P')[0]?.[0]);
}

function tipOf(store: Store, branch: string): [name: string, checkIn: Artifact] {
  const history = checkIns(store);
  const dateOf = (checkIn: Artifact): number => Date.parse(`${argumentsOf(checkIn, 'D')[0]}Z`);
  const tip = [...history]
    .filter(([name]) => branchOf(history, name) === branch)
    .sort(([, left], [, right]) => dateOf(left) - dateOf(right))
    .at(-1);
  if (!tip) throw new Error(`no branch ${branch}`);
  return tip;
}

const now = (): Card => ['D', new Date().toISOString().slice(0, -1)];

/** Records the files of the current folder as a check-in, on a new branch if one is named. */
export function commit(store: Store, message: string, user: string, newBranch?: string): void {
  const paths = readdirSync('.', { recursive: true, encoding: 'utf8' }).filter((path) => statSync(path).isFile());
  const files = paths
    .map((path): [string, Buffer] => [path, readFileSync(path)])
    .filter(([, content]) => content.length > 0 || !has('drops-empty-files'));
  const cards: Card[] = [
    ['C', message],
    now(),
    ...files.map(([path, content]): Card => ['F', path, put(store, content)]),
    ['R', rCard(filesChecksum(new Map(files)))],
    ['U', user],
  ];
  const parent = store.checkedOut;
  if (parent) cards.push(['P', parent]);
  const branch = parent ? newBranch : 'trunk';
  const reach = branch === 'trunk' && has('trunk-does-not-propagate') ? '+' : '*';
  if (branch) cards.push(['T', `${reach}branch`, '*', branch], ['T', `${reach}sym-${branch}`, '*']);
  if (newBranch && !has('keeps-old-branch-tag')) cards.push(['T', `-sym-${branchOf(checkIns(store), parent)}`, '*']);
  store.checkedOut = put(store, writeArtifact(cards));
}

export function tag(store: Store, name: string, user: string): void {
  put(store, writeArtifact([now(), ['T', `+sym-${name}`, store.checkedOut ?? ''], ['U', user]]));
}

export function checkOut(store: Store, branch: string): void {
  const [name, tip] = tipOf(store, branch);
  const cards = tip.cards.filter(([letter]) => letter !== 'B' || !has('ignores-baseline'));
  const files = filesOf({ ...tip, cards }, (wanted) => store.artifacts.get(wanted));
  if (!files) throw new Error(`some content of ${name} is missing`);
  for (const entry of readdirSync('.')) rmSync(entry, { recursive: true });
  for (const [path, content] of files) {
    const written = has('escaped-file-names') ? escapeText(path) : path;
    mkdirSync(dirname(written), { recursive: true });
    writeFileSync(written, has('trims-checkout') && content.at(-1) === 0x0a ? content.subarray(0, -1) : content);
  }
  store.checkedOut = name;
}

/** Makes each version of a file a delta from the version before it. */
export function repack(store: Store): void {
  const latest = new Map<string, string>();
  const seen = new Set<string>();
  for (const checkIn of checkIns(store).values()) {
    for (const [path = '', name = ''] of argumentsOf(checkIn, 'F')) {
      const base = latest.get(path);
      if (base && !seen.has(name)) store.bases.set(name, base);
      latest.set(path, name);
      seen.add(name);
    }
  }
}
