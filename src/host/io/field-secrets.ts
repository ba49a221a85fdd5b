import { parseJson } from '../../data/json.ts';
import type { Redactor } from '../../recording/redactor.ts';
import { secretsInHeader } from '../../recording/secrets.ts';

// Narrower than the names that make a variable secret: in real traffic, `key` and `pageToken` are ordinary data.
const NAMES =
  'passw(?:or)?d|passphrase|secret|credentials?|authorization|cookie|(?:api|access|private|secret)[_-]?key|' +
  '(?:access|refresh|auth|api|bearer|session|id|(?<![\\w-]))[_-]?token';
const SECRET_FIELD = new RegExp(`(?:${NAMES})$`, 'i');
const IN_TEXT = new RegExp(`(?:${NAMES})\\\\*"\\s*:\\s*\\\\*"`, 'i');

// A shorter value may also be a word of the protocol, and replacing it everywhere would damage other frames.
const SHORTEST_LEARNED = 8;
const MOST_LEARNED = 200;

/**
 * Real calls carry secrets that no variable or argument names. A text in a field with a secret's name is learned, so
 * that it is also redacted wherever else it turns up. Schemas that describe such fields hold objects there, and stay.
 */
export class FieldSecrets {
  readonly #learned = new Set<string>();

  constructor(readonly redactor: Redactor) {}

  mayBeIn(text: string): boolean {
    return IN_TEXT.test(text);
  }

  /** A copy in which each such text is either known to the redactor or masked. */
  hide(value: unknown, name = ''): unknown {
    if (typeof value === 'string') return SECRET_FIELD.test(name) ? this.#learn(value) : this.hideInText(value);
    if (Array.isArray(value)) return value.map((item) => this.hide(item));
    if (typeof value !== 'object' || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, this.hide(item, key)]));
  }

  /** Tools return JSON as text, and stray lines are often JSON too. */
  hideInText(text: string): string {
    if (!this.mayBeIn(text)) return text;
    return text.replace(/"([\w-]{1,80})"(\s*:\s*)("(?:[^"\\]|\\.){0,10000}")/g, (member, name, colon, source) => {
      const parsed = SECRET_FIELD.test(name) || this.mayBeIn(source) ? parseJson(source) : undefined;
      return parsed && 'value' in parsed ? `"${name}"${colon}${JSON.stringify(this.hide(parsed.value, name))}` : member;
    });
  }

  #learn(secret: string): string {
    if (secret.length >= SHORTEST_LEARNED && this.#learned.size < MOST_LEARNED) this.#learned.add(secret);
    if (!this.#learned.has(secret)) return '*'.repeat(secret.length);
    for (const part of secretsInHeader(secret)) this.redactor.add(part);
    return secret;
  }
}
