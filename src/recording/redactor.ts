import { type Json, pointer } from '../data/json.ts';
import { escapeRegExp } from '../data/text.ts';
import type { SecretNote } from './events.ts';
import { Sieve } from './sieve.ts';

export interface RedactionRules {
  /** Fields whose values are secret wherever they stand. `*` stands for any part of a name. */
  secretFields?: readonly string[];
  /** The protocol's own words. A "secret" that is one of them, or part of one, is public and stays. */
  vocabulary?: readonly string[];
}

// Replacing shorter values, or short ones inside words, would damage frames and so cause false failures.
const SHORTEST_SECRET = 4;
const SHORTEST_NUMBER = 6;
const SHORTEST_INSIDE_WORDS = 8;
const PUBLIC_WORDS = ['true', 'false', 'null', 'none', 'localhost', '127.0.0.1', 'REDACTED_'];

const jsonEscaped = (text: string): string => JSON.stringify(text).slice(1, -1);

function encodingOf(value: string): SecretNote['encoding'] {
  if (/^\d+$/.test(value)) return 'digits';
  if (/^[\da-f]+$/i.test(value)) return 'hex';
  if (/^[\w-]+$/.test(value)) return 'base64url';
  return /^[A-Za-z\d+/]+={0,2}$/.test(value) ? 'base64' : 'text';
}

/** The characters of base64 that depend on the value alone, at each of its three alignments. */
function base64Spellings(bytes: Buffer): string[] {
  const inner = [0, 1, 2].map((lead) =>
    Buffer.concat([Buffer.alloc(lead), bytes])
      .toString('base64')
      .slice(Math.ceil((lead * 4) / 3), Math.floor(((lead + bytes.length) * 4) / 3)),
  );
  const all = [bytes.toString('base64'), bytes.toString('base64url'), ...inner];
  return [...all, ...inner.map((text) => text.replaceAll('+', '-').replaceAll('/', '_'))];
}

function spellingsOf(value: string): string[] {
  const bytes = Buffer.from(value);
  const escaped = jsonEscaped(value);
  const asciiOnly = escaped.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  const written = [value, escaped, jsonEscaped(escaped), asciiOnly, escaped.replaceAll('/', '\\/')];
  const inUrl = [encodeURIComponent(bytes.toString()), new URLSearchParams({ v: value }).toString().slice(2)];
  // A key of several lines may be printed line by line.
  const encoded = [bytes.toString('latin1'), bytes.toString('hex'), ...base64Spellings(bytes), ...value.split(/\r?\n/)];
  return [...written, ...inUrl, ...encoded.filter((text) => text.length >= SHORTEST_INSIDE_WORDS)];
}

/** Replaces each secret, in any of its spellings, by an alias. The alias says nothing about the value. */
export class Redactor {
  readonly #notes = new Map<string, Omit<SecretNote, 'path'>>();
  readonly #vocabulary: readonly string[];
  readonly #secretField: RegExp | undefined;
  readonly #fieldInLine: RegExp | undefined;
  /** Knows each spelling as it stands in a text and in a line of JSON. */
  readonly #sieve = new Sieve();
  #pattern: RegExp | undefined;
  #count = 0;

  constructor({ secretFields = [], vocabulary = [] }: RedactionRules = {}) {
    this.#vocabulary = [...PUBLIC_WORDS, ...vocabulary];
    const names = secretFields.map((name) => name.split('*').map(escapeRegExp).join('[\\w-]{0,40}')).join('|');
    this.#secretField = names ? new RegExp(`^(?:${names})$`, 'i') : undefined;
    this.#fieldInLine = names ? new RegExp(`"(?:${names})\\\\*"\\s*:`, 'i') : undefined;
  }

  /** Further arguments are other spellings of the same secret. */
  add(value: string, ...spellings: string[]): void {
    if (value.length < (/^[\d.]+$/.test(value) ? SHORTEST_NUMBER : SHORTEST_SECRET)) return;
    if (this.#vocabulary.some((word) => word.includes(value))) return;
    const known = this.#notes.get(value);
    if (known && spellings.length === 0) return;
    const note = known ?? this.#newNote(value);
    for (const spelling of [value, ...spellings].flatMap(spellingsOf)) {
      if (this.#notes.has(spelling)) continue;
      this.#notes.set(spelling, note);
      this.#sieve.add(spelling);
      this.#sieve.add(jsonEscaped(spelling));
      this.#pattern = undefined;
    }
  }

  /** A quick test on a line of JSON, so that most events are never walked. */
  mayHoldSecret(line: string): boolean {
    return Boolean(this.#fieldInLine?.test(line) || this.#sieve.mayMatch(line));
  }

  text(text: string, onSecret?: (note: Omit<SecretNote, 'path'>) => void): string {
    if (this.#fieldInLine?.test(text)) {
      for (const [, name = '', value = ''] of text.matchAll(/"([\w-]+)"\s*:\s*"([^"]+)/g)) {
        if (this.#secretField?.test(name)) this.add(value);
      }
    }
    if (!this.#sieve.mayMatch(text)) return text;
    return text.replace(this.#compiled(), (spelling) => {
      const note = this.#notes.get(spelling) as Omit<SecretNote, 'path'>;
      onSecret?.(note);
      return note.alias;
    });
  }

  /** A copy without secrets. A secret number becomes 0, so that the value keeps its JSON type. */
  value(value: Json, notes: SecretNote[] = [], path = '', inSecretField = false): Json {
    if (inSecretField && (typeof value === 'string' || typeof value === 'number') && value !== '') {
      this.add(`${value}`);
      const note = this.#notes.get(`${value}`) ?? this.#newNote(`${value}`);
      notes.push({ ...note, path });
      return typeof value === 'string' ? note.alias : 0;
    }
    if (typeof value === 'string') return this.text(value, (note) => notes.push({ ...note, path }));
    if (typeof value === 'number') {
      const note = this.#notes.get(`${value}`);
      if (note) notes.push({ ...note, path });
      return note ? 0 : value;
    }
    if (typeof value !== 'object' || value === null) return value;
    if (Array.isArray(value))
      return value.map((item, index) => this.value(item, notes, `${path}/${index}`, inSecretField));
    const entries = Object.entries(value).filter((entry): entry is [string, Json] => entry[1] !== undefined);
    return Object.fromEntries(
      entries.map(([key, item]) => {
        const safeKey = this.text(key);
        const secret = inSecretField || this.#secretField?.test(key);
        return [safeKey, this.value(item, notes, path + pointer(safeKey), secret)];
      }),
    );
  }

  /** For text that arrives in pieces: whatever could be the start of a secret is held back until it is known. */
  stream(): { push(piece: string): string; flush(): string } {
    let held = '';
    return {
      push: (piece) => {
        const text = held + piece;
        const safeEnd = this.#safeEnd(text);
        held = text.slice(safeEnd);
        return this.text(text.slice(0, safeEnd));
      },
      flush: () => {
        const rest = held;
        held = '';
        return this.text(rest);
      },
    };
  }

  /** The start of a text. Cutting first could leave half a secret that no pattern matches. */
  excerpt(text: string, length: number): string {
    return text.length <= length ? this.text(text) : this.stream().push(text.slice(0, length));
  }

  #safeEnd(text: string): number {
    let safeEnd = text.length;
    for (const spelling of this.#notes.keys()) {
      let start = text.indexOf(spelling[0] as string, text.length - spelling.length + 1);
      while (start !== -1 && start < safeEnd && !spelling.startsWith(text.slice(start))) {
        start = text.indexOf(spelling[0] as string, start + 1);
      }
      if (start !== -1) safeEnd = Math.min(safeEnd, start);
    }
    if (safeEnd === text.length) return safeEnd;
    // The possible start of one secret may lie inside a whole one.
    const cut = [...text.matchAll(this.#compiled())].find((match) => match.index + match[0].length > safeEnd);
    return Math.min(safeEnd, cut?.index ?? safeEnd);
  }

  #newNote(value: string): Omit<SecretNote, 'path'> {
    return { alias: `REDACTED_${++this.#count}`, length: value.length, encoding: encodingOf(value) };
  }

  #compiled(): RegExp {
    if (this.#pattern) return this.#pattern;
    const spellings = [...this.#notes.keys()].sort((a, b) => b.length - a.length);
    const alone = (spelling: string): string =>
      spelling.length < SHORTEST_INSIDE_WORDS
        ? `(?<![A-Za-z\\d])${escapeRegExp(spelling)}(?![A-Za-z\\d])`
        : escapeRegExp(spelling);
    this.#pattern = new RegExp(spellings.map(alone).join('|'), 'g');
    return this.#pattern;
  }
}
