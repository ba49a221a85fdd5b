import { parseJson } from '../data/json.ts';

const SECRET_NAME =
  /token|secret|passw(or)?d|passphrase|credential|authorization|cookie|keys?(?![a-z])|(?<![a-z])(pass|pat|auth|dsn|psk)(?![a-z])|_pwd/;
// These say where a secret is kept or how large it may be.
const ABOUT_A_SECRET = /_(file|path|dir|sock|type|mode|method|limit|enabled)$|^max_|tokenizer/;

export function isSecretName(name: string): boolean {
  const words = name
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .replaceAll('-', '_')
    .toLowerCase();
  return SECRET_NAME.test(words) && !ABOUT_A_SECRET.test(words);
}

/** The credentials and the secret-named query values of a URL. */
export function secretsInUrl(text: string): string[] {
  if (!text.includes('://') || !URL.canParse(text)) return [];
  const { username, password, searchParams } = new URL(text);
  const decode = (part: string): string =>
    new URLSearchParams(`v=${part.replace(/[+&]/g, encodeURIComponent)}`).get('v') ?? '';
  const query = [...searchParams].filter(([name]) => isSecretName(name) || /^sig(nature)?$/i.test(name));
  // A name with no password is a token. The pair is what a Basic header encodes.
  const credentials = password
    ? [`${decode(username)}:${decode(password)}`, decode(password), password]
    : [decode(username)];
  return [...credentials, ...query.map(([, value]) => value)].filter(Boolean);
}

/** The members of a text that is nothing but `name=value` pairs, as cookies and connection strings are. */
function pairsIn(text: string): [string, string][] {
  const pieces = text.split(/;|,(?= ?[\w-]+=)/).filter((piece) => piece.trim());
  const pairs = pieces.map((piece) => /^([\w .:/-]+)=(.*)$/.exec(piece.trim()));
  return pairs.every((pair) => pair !== null) ? pairs.map(([, name = '', value = '']) => [name, value]) : [];
}

function secretsInMember(name: string, value: unknown): string[] {
  if (typeof value === 'string')
    return [...(isSecretName(name) ? secretsInHeader(value) : []), ...secretsWithin(value)];
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, member]) => {
    // In JSON, a short "key" is what something is looked up by.
    const isLookup = key === 'key' && typeof member === 'string' && member.length < 16;
    return isLookup ? [] : secretsInMember(Array.isArray(value) ? name : key, member);
  });
}

/** What a value holds under names of its own: in a URL, in JSON or in a list of pairs. */
function secretsWithin(text: string): string[] {
  const parsed = /^\s*[{[]/.test(text) ? parseJson(text) : undefined;
  if (parsed && 'value' in parsed) return secretsInMember('', parsed.value);
  const named = pairsIn(text).filter(([name]) => /^[\w-]+$/.test(name) && (isSecretName(name) || /^pwd$/i.test(name)));
  return [...secretsInUrl(text), ...named.flatMap(([, value]) => secretsInHeader(value))];
}

/** A header's value, and the credential in it where a scheme such as Bearer comes first. */
export function secretsInHeader(value: string): string[] {
  const credential = /^[A-Za-z-]+ +(\S+)$/.exec(value)?.[1];
  if (credential) return [credential];
  // A server reads each cookie alone. The short ones are settings, such as a theme.
  const cookies = pairsIn(value).map(([, each]) => each);
  return [value, ...cookies.filter((each) => each.length >= 8)];
}

export function secretsInEnvironment(environment: Record<string, string | undefined>): string[] {
  return Object.entries(environment).flatMap(([name, value]) => secretsInMember(name, value));
}

/** Finds `--token VALUE`, `--token=VALUE`, `TOKEN=VALUE`, `Authorization: VALUE`, URL credentials and the secret members of JSON. */
export function secretsInArguments(words: readonly string[]): string[] {
  return words.flatMap((word, index) => {
    const previous = words[index - 1] ?? '';
    if (/^--?[\w-]+$/.test(previous) && isSecretName(previous) && !word.startsWith('-')) return [word];
    const [, name, value] = /^([\w-]+)(?:=|: *(?!\/\/))(.+)$/s.exec(word) ?? [];
    if (!name || !value) return secretsWithin(word);
    const own = isSecretName(name) ? secretsInHeader(value) : secretsInArguments([value]);
    return [...new Set([...own, ...secretsWithin(word)])];
  });
}
