import { dig, parseJson, pointer } from '../../data/json.ts';
import type { SecretNote } from '../../recording/events.ts';
import type { Redactor } from '../../recording/redactor.ts';
import { secretsInHeader } from '../../recording/secrets.ts';

// Narrower than the names that make a variable secret: in real traffic, `key` and `pageToken` are ordinary data.
const PLAIN_TOKENS = 'progress|page|pagination|next|prev|previous|continuation|continue|cursor|sync|idempotency';
const NAMES =
  'pass(?:w(?:or)?ds?|phrase|code)|pass(?<![a-z]pass)|secrets?|credentials?|authorization|cookies?|' +
  `(?:api|access|private|secret)[ _-]?keys?|token(?<!(?:${PLAIN_TOKENS})[_-]?token)`;
const SECRET_FIELD = new RegExp(`(?:${NAMES})$`, 'i');
const IN_TEXT = new RegExp(String.raw`(?:${NAMES})(?:\\*"|=)|:\\*/\\*/[^\s/:@]{0,200}:[^\s/@]{1,500}@|bearer `, 'i');
const MEMBER = /"([\w -]{1,80})"(\s*:\s*)("(?:[^"\\]|\\.){0,10000}")/g;
/** As in a file of variables or a query, in a URL, and in a header. The secret follows what the first group takes. */
const IN_PROSE = [
  new RegExp(String.raw`((?:${NAMES})=["']?)([^\s"'&;,\\]{8,2000})`, 'gi'),
  /(:\/\/[^\s/:@"]{0,200}:)([^\s/@"]{1,500})(?=@)/g,
  /(\bBearer )([\w.~+/=-]{16,5000})/gi,
];
/** Their texts describe a URL or a variable and hold none, and a mask would change what they mean. */
const TEMPLATES = new Set(['pattern', 'uriTemplate']);
/** Under these, a schema lists the fields that a password requires, and their names are no secret. */
const FIELD_LISTS = new Set(['dependentRequired', 'dependencies']);

// A shorter value may also be a word of the protocol, and replacing it everywhere would damage other frames.
const SHORTEST_LEARNED = 8;
// All that is learned goes into one pattern, in every spelling. What does not fit is masked where it stands.
const MOST_LEARNED = { values: 200, bytesOfOne: 4096, bytes: 65_536 };
/** Below it, a number under such a name is a count. */
const LEAST_SECRET_NUMBER = 1000;
const MOST_NOTES = 100;
const REMEMBERED_IDS = 10_000;

interface Walk {
  masked: SecretNote[];
  /** JSON in a text is parsed one layer deep, which bounds the time and the stack. */
  inText: boolean;
}

/**
 * Real calls carry secrets that no variable or argument names. A text in a field with a secret's name is learned, so
 * that it is also redacted wherever else it turns up. Schemas that describe such fields hold objects there, and stay.
 */
export class FieldSecrets {
  readonly #learned = new Set<string>();
  readonly #ids = new Set<string>();
  #learnedBytes = 0;

  constructor(readonly redactor: Redactor) {}

  get learned(): string[] {
    return [...this.#learned];
  }

  mayBeIn(text: string): boolean {
    return IN_TEXT.test(text);
  }

  /** An id that is on record must never be learned, or what follows would no longer be paired with it. */
  keepIds(body: unknown): void {
    for (const id of [dig(body, 'id'), dig(body, 'result', 'taskId'), dig(body, 'result', 'task', 'taskId')]) {
      if (typeof id !== 'string' || id.length > MOST_LEARNED.bytesOfOne) continue;
      if (this.#ids.add(id).size > REMEMBERED_IDS) this.#ids.delete(this.#ids.values().next().value as string);
    }
  }

  /**
   * A copy in which each such text is either known to the redactor or masked. `masked` is told where, so that the judge
   * does not hold a mask against the one who wrote the value.
   */
  hide(value: unknown, masked: SecretNote[], path: string): unknown {
    return this.#hide(value, { masked, inText: false }, path, '', false);
  }

  /** Tools return JSON as text, and files, and stray lines are often JSON too. */
  hideInText(text: string): string {
    if (!this.mayBeIn(text)) return text;
    const whole = /^\s*[{[]/.test(text) ? parseJson(text) : undefined;
    if (!whole || !('value' in whole) || whole.facts.duplicateKeys) return this.#hideInProse(text);
    const masked: SecretNote[] = [];
    const hidden = this.#hide(whole.value, { masked, inText: true }, '', '', false);
    return masked.length > 0 ? JSON.stringify(hidden) : text;
  }

  /** Gives the text itself if the redactor will replace it, and otherwise a mask. */
  learn(secret: string): string {
    if (this.#learned.has(secret)) return secret;
    const bytes = Buffer.byteLength(secret);
    const fits =
      this.#learned.size < MOST_LEARNED.values &&
      bytes <= Math.min(MOST_LEARNED.bytesOfOne, MOST_LEARNED.bytes - this.#learnedBytes);
    if (secret.length < SHORTEST_LEARNED || !fits || this.#ids.has(secret)) return '*'.repeat(secret.length);
    this.#learned.add(secret);
    this.#learnedBytes += bytes;
    const parts = secretsInHeader(secret).filter((part) => part.length >= SHORTEST_LEARNED && !this.#ids.has(part));
    for (const part of [secret, ...parts]) this.redactor.add(part);
    return secret;
  }

  #hide(value: unknown, walk: Walk, path: string, name: string, secret: boolean): unknown {
    if (Array.isArray(value)) return value.map((item, index) => this.#hide(item, walk, `${path}/${index}`, '', secret));
    if (typeof value === 'object' && value !== null) return this.#hideMembers(value, walk, path, name);
    let hidden = value;
    if (typeof value === 'number' && secret && value >= LEAST_SECRET_NUMBER) hidden = 0;
    else if (typeof value === 'string' && secret) hidden = this.learn(value);
    else if (typeof value === 'string' && !TEMPLATES.has(name))
      hidden = walk.inText ? this.#hideInProse(value) : this.hideInText(value);
    if (hidden !== value && walk.masked.length < MOST_NOTES) {
      // The judge takes a long secret for a credential, and the length of the text around one says nothing.
      walk.masked.push({ alias: '*', length: secret ? String(value).length : 0, encoding: 'text', path });
    }
    return hidden;
  }

  #hideMembers(value: object, walk: Walk, path: string, name: string): unknown {
    // Headers and variables often come as a name and a value.
    const label = 'name' in value ? value.name : 'key' in value && value.key;
    const members = Object.entries(value);
    for (const member of members) {
      const [key, item] = member;
      const secret = SECRET_FIELD.test(key === 'value' && typeof label === 'string' ? label : key);
      const listsFields = FIELD_LISTS.has(name) && Array.isArray(item);
      member[1] = this.#hide(item, walk, path + pointer(key), key, secret && !listsFields);
    }
    return Object.fromEntries(members);
  }

  #hideInProse(text: string): string {
    if (!this.mayBeIn(text)) return text;
    const members = text.replace(MEMBER, (member, name, colon, source) => {
      const secret = SECRET_FIELD.test(name);
      const parsed = secret || this.mayBeIn(source) ? parseJson(source) : undefined;
      if (!parsed || !('value' in parsed)) return member;
      const hidden = this.#hide(parsed.value, { masked: [], inText: true }, '', name, secret);
      return hidden === parsed.value ? member : `"${name}"${colon}${JSON.stringify(hidden)}`;
    });
    // In source code, what follows `token=` is a word that other frames need.
    const hideAfter = (_: string, lead: string, secret: string): string =>
      lead + (/\d/.test(secret) ? this.learn(secret) : '*'.repeat(secret.length));
    return IN_PROSE.reduce((rest, pattern) => rest.replace(pattern, hideAfter), members);
  }
}
