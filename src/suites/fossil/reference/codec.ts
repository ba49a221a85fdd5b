import { type Card, parseArtifact, seal, writeArtifact, writeCard } from '../protocol/artifact.ts';
import { applyDelta, deltaChecksum, type Segment, writeDelta } from '../protocol/delta.ts';
import { has } from './defects.ts';

export function rewrite(content: Buffer): Buffer {
  const artifact = parseArtifact(has('ignores-z-card') ? resealed(content) : content);
  if ('fault' in artifact) throw new Error(artifact.fault);
  const cards = artifact.cards.map((card): Card => (card[0] === 'R' ? ['R', rCard(card[1] ?? '')] : card));
  if (has('sorts-escaped')) return seal(cards.map(writeCard).sort().join(''));
  if (has('counts-characters')) {
    return seal(
      cards.map((card) => (card[0] === 'W' ? `W ${card[1]?.length}\n${card[1]}\n` : writeCard(card))).join(''),
    );
  }
  return writeArtifact(cards);
}

export function rCard(checksum: string): string {
  return has('wrong-r-card') ? [...checksum].reverse().join('') : checksum;
}

function resealed(content: Buffer): Buffer {
  return /Z \w{32}\n$/.test(content.toString()) ? seal(content.subarray(0, -35).toString()) : content;
}

/** Copies the start and the end that the two have in common, and inserts the rest. */
export function createDelta(source: Buffer, target: Buffer): Buffer {
  const shared = Math.min(source.length, target.length);
  let head = 0;
  while (head < shared && source[head] === target[head]) head++;
  let tail = 0;
  while (head + tail < shared && source.at(-1 - tail) === target.at(-1 - tail)) tail++;
  const middle = target.subarray(head, target.length - tail);
  const segments: Segment[] = [];
  if (head > 0) segments.push({ copy: head, from: 0 });
  if (middle.length > 0) segments.push({ insert: has('delta-as-text') ? Buffer.from(middle.toString()) : middle });
  if (tail > 0) segments.push({ copy: tail, from: source.length - tail });
  return writeDelta(segments, target, (deltaChecksum(target) + (has('wrong-delta-checksum') ? 1 : 0)) >>> 0);
}

export function applied(source: Buffer, delta: Buffer): Buffer {
  const result = applyDelta(has('reads-past-source') ? Buffer.concat([source], source.length + 64) : source, delta);
  if ('fault' in result) throw new Error(result.fault);
  if (has('rejects-empty-target') && result.target.length === 0) throw new Error('the delta made nothing');
  return result.target;
}
