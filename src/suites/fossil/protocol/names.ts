import { createHash } from 'node:crypto';

export type Algorithm = 'sha1' | 'sha3-256';

/** A set of files by path, with `/` between folders. */
export type Files = ReadonlyMap<string, Buffer>;

export function hash(algorithm: Algorithm | 'md5', content: Uint8Array | string): string {
  return createHash(algorithm).update(content).digest('hex');
}

export function isName(text: string | undefined): text is string {
  return text !== undefined && /^(?:[0-9a-f]{40}|[0-9a-f]{64})$/.test(text);
}

export function algorithmOf(name: string): Algorithm {
  return name.length === 40 ? 'sha1' : 'sha3-256';
}

/** Every name that the content may go by: an implementation chooses its own hash. */
export function namesOf(content: Uint8Array): string[] {
  return [hash('sha3-256', content), hash('sha1', content)];
}

/** Fossil orders text by its UTF-8 bytes, which is not the order of JavaScript's UTF-16 strings. */
export function byBytes(left: string, right: string): number {
  return Buffer.compare(Buffer.from(left), Buffer.from(right));
}

export function escapeText(text: string): string {
  return text.replaceAll('\\', '\\\\').replaceAll(' ', '\\s').replaceAll('\n', '\\n');
}

const ESCAPES: Record<string, string> = { s: ' ', n: '\n', t: '\t', r: '\r', v: '\v', f: '\f', 0: '\0' };

export function unescapeText(token: string): string {
  return token.replace(/\\(.)/g, (_, letter: string) => ESCAPES[letter] ?? letter);
}
