import { createHash } from 'node:crypto';
import { byBytes, escapeText, type Files, hash, isName, unescapeText } from './names.ts';

/** One card with its arguments unescaped. A W card's only argument is its text. */
export type Card = readonly [letter: string, ...args: string[]];

export type Artifact = { kind: Kind; cards: Card[] };

/** The letters of each kind's cards in order, Z left out, from the table in section 3.0 of the file format. */
const KINDS = {
  'check-in': /^B?CDF*N?P?Q*R?T*U$/,
  cluster: /^M+$/,
  tag: /^DT+U$/,
  wiki: /^C?DLN?P?U?W$/,
  ticket: /^DJ+KU$/,
  attachment: /^AC?DN?U?$/,
  technote: /^C?DE(?:N?P?|PN)T*U?W$/,
  'forum post': /^DG?[HI]N?P?UW$/,
};

export type Kind = keyof typeof KINDS;

const CLEARSIGNED = /^-----BEGIN PGP SIGNED MESSAGE-----\r?\n(?:[^\r\n]+\r?\n)*\r?\n/;

const isDate = (text = ''): boolean => /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{3})?$/.test(text);
const isPath = (path = ''): boolean =>
  !/[\\\n]/.test(path) && path.split('/').every((part) => !['', '.', '..'].includes(part));

const ARGUMENTS: Record<string, (args: string[]) => boolean> = {
  B: (args) => args.length === 1 && isName(args[0]),
  C: (args) => args.length === 1,
  D: (args) => args.length === 1 && isDate(args[0]),
  E: (args) => args.length === 2 && isDate(args[0]) && isName(args[1]),
  F: (args) => args.length <= 4 && isPath(args[0]) && (args.length === 1 || isName(args[1])),
  M: (args) => args.length === 1 && isName(args[0]),
  P: (args) => args.every(isName),
  R: (args) => args.length === 1 && /^[0-9a-f]{32}$/.test(args[0] ?? ''),
  T: (args) => args.length <= 3 && /^[-+*]./.test(args[0] ?? '') && (args[1] === '*' || isName(args[1])),
  U: (args) => args.length === 1,
};

function compareCards(left: Card, right: Card): number {
  return byBytes(left.slice(0, 3).join('\0'), right.slice(0, 3).join('\0'));
}

/** Closes a body with its Z card, whatever the body holds. */
export function seal(body: string): Buffer {
  return Buffer.from(`${body}Z ${hash('md5', body)}\n`);
}

export function writeCard([letter, ...args]: Card): string {
  if (letter === 'W') return `W ${Buffer.byteLength(args[0] ?? '')}\n${args[0]}\n`;
  return `${[letter, ...args.map(escapeText)].join(' ')}\n`;
}

export function writeArtifact(cards: readonly Card[]): Buffer {
  return seal(cards.toSorted(compareCards).map(writeCard).join(''));
}

function withoutSignature(content: Buffer): Buffer {
  const header = CLEARSIGNED.exec(content.toString('latin1', 0, 1024));
  if (!header) return content;
  return content.subarray(header[0].length, content.lastIndexOf('\n-----BEGIN PGP SIGNATURE-----') + 1);
}

export function parseArtifact(content: Buffer): Artifact | { fault: string } {
  const sealed = withoutSignature(content);
  const body = sealed.subarray(0, -35);
  const stated = /^Z ([0-9a-f]{32})\n$/.exec(sealed.subarray(-35).toString('latin1'))?.[1];
  if (!stated || body.at(-1) !== 0x0a) return { fault: 'the last line is not a Z card' };
  if (stated !== hash('md5', body)) return { fault: 'the Z card is not the MD5 of what precedes it' };

  const cards: Card[] = [];
  for (let at = 0; at < body.length; ) {
    const end = body.indexOf(0x0a, at);
    const line = body.toString('utf8', at, end);
    const [letter = '', ...tokens] = line.split(' ');
    let args = tokens.map(unescapeText);
    at = end + 1;
    if (!/^[A-Y]$/.test(letter) || tokens.includes('') || ARGUMENTS[letter]?.(args) === false) {
      return { fault: `card ${cards.length + 1} is malformed: ${line.slice(0, 100)}` };
    }
    if (letter === 'W') {
      const size = /^W \d+$/.test(line) ? Number(args[0]) : body.length;
      if (body[at + size] !== 0x0a) return { fault: 'the W card does not count its text' };
      args = [body.toString('utf8', at, at + size)];
      at += size + 1;
    }
    const card: Card = [letter, ...args];
    const previous = cards.at(-1);
    if (
      previous?.[0] === letter &&
      (compareCards(previous, card) >= 0 || (letter === 'F' && previous[1] === card[1]))
    ) {
      return { fault: `card ${cards.length + 1} is repeated or out of order: ${line.slice(0, 100)}` };
    }
    cards.push(card);
  }
  const letters = cards.map(([letter]) => letter).join('');
  const kind = (Object.keys(KINDS) as Kind[]).find((candidate) => KINDS[candidate].test(letters));
  return kind ? { kind, cards } : { fault: `no kind of artifact has the cards ${letters.slice(0, 40)} in that order` };
}

/**
 * One spelling for all the valid ways to write an artifact: with a signature, an empty P card, a date that ends in
 * .000, the permission "w" that every file has, or a technote's P before its N. Bytes that are no artifact have none.
 */
export function canonical(content: Buffer): Buffer | undefined {
  const artifact = parseArtifact(content);
  if ('fault' in artifact) return undefined;
  const cards = artifact.cards.flatMap(([letter, ...args]): Card[] => {
    if (letter === 'P' && args.length === 0) return [];
    if (letter === 'D' || letter === 'E') return [[letter, ...args.map((arg) => arg.replace(/\.000$/, ''))]];
    return [[letter, ...(letter === 'F' && args.length === 3 && args[2] === 'w' ? args.slice(0, 2) : args)]];
  });
  return writeArtifact(cards);
}

export function argumentsOf(artifact: Artifact, letter: string): string[][] {
  return artifact.cards.filter((card) => card[0] === letter).map((card) => card.slice(1));
}

/** The files of a check-in, or undefined while its baseline or one of them is not at hand. */
export function filesOf(checkIn: Artifact, read: (name: string) => Buffer | undefined): Files | undefined {
  const baselineName = argumentsOf(checkIn, 'B')[0]?.[0];
  const baseline = baselineName ? parseArtifact(read(baselineName) ?? Buffer.alloc(0)) : { ...checkIn, cards: [] };
  if ('fault' in baseline) return undefined;
  const cards = [...argumentsOf(baseline, 'F'), ...argumentsOf(checkIn, 'F')];
  const files = new Map<string, Buffer>();
  for (const [path, name] of new Map(cards.map(([path = '', name]) => [path, name]))) {
    if (name === undefined) continue;
    const content = read(name);
    if (!content) return undefined;
    files.set(path, content);
  }
  return files;
}

/** The argument of an R card. */
export function filesChecksum(files: Files): string {
  const md5 = createHash('md5');
  for (const [path, content] of [...files].sort(([left], [right]) => byBytes(left, right))) {
    md5.update(`${path} ${content.length}\n`).update(content);
  }
  return md5.digest('hex');
}
