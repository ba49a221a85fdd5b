import { fieldsOf, type Payload } from './messages.ts';

export const SECRET_FIELDS = ['long_term_psk', 'wrapped_psk', 'wrapped_nonce_B', 'pake_msg_*', '*_kc', 'nonce_B'];

const TOKEN = /SP:[01][A-Z\d]{39,}/gi;
const GROUPED_CODE = /(?<![\w.-])(?:\d{3}-\d{3}|\d{4}-\d{4})(?![\w-])/g;
const ANY_CODE = /(?<![\w.])(?:\d{3}[ -]?\d{3}|\d{4}[ -]?\d{4})(?!\w)/g;
/** As long as a key in base64, or longer. */
const ANY_KEY = /[\w+/-]{39,}/g;

/** Tokens and codes can be told by their form, and so be redacted before anybody has entered them. */
export function evidentSecrets(text: string): string[] {
  return [...(text.match(TOKEN) ?? []), ...(text.match(GROUPED_CODE) ?? [])];
}

/** For text that is likely to hold a code, all that could be one. */
export function possibleCodes(text: string): string[] {
  return text.match(ANY_CODE) ?? [];
}

/** Where a client deals with pairing, it may put a key or a code under a name of its own. Only commit_B is public. */
export function misplacedSecrets(type: string, { commit_B, ...payload }: Payload): string[] {
  const text = JSON.stringify(/pair/i.test(type) ? payload : fieldsOf(payload.supported_pair_methods));
  return [...(text.match(ANY_KEY) ?? []), ...possibleCodes(text)];
}

/** A client's own log may show a key or a code that never reaches us, so all that looks like one is taken out. */
export function withoutPossibleSecrets(log: string): string {
  return log.replace(ANY_KEY, 'REDACTED').replace(ANY_CODE, 'REDACTED');
}

export function keySpellings(key: Buffer): string[] {
  const hex = key.toString('hex');
  return [key.toString('base64url'), key.toString('base64'), hex, hex.toUpperCase()];
}

/** A token or a code as it may be written: in either case, with or without its prefix or its separators. */
export function spellingsOf(secret: string): string[] {
  const digits = secret.replace(/[\s-]/g, '');
  if (/^\d+$/.test(digits)) {
    const halves = [digits.slice(0, digits.length / 2), digits.slice(digits.length / 2)];
    return ['', '-', ' '].map((separator) => halves.join(separator));
  }
  const body = secret.toUpperCase().replace(/^SP:[01]?/, '');
  return [body, body.replaceAll('9', '2')].flatMap((spelling) => [spelling, spelling.toLowerCase()]);
}
