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

/** A header's value, and the credential in it where a scheme such as Bearer comes first. */
export function secretsInHeader(value: string): string[] {
  const credential = /^[A-Za-z-]+ +(\S+)$/.exec(value)?.[1];
  return credential ? [credential] : [value];
}

export function secretsInEnvironment(environment: Record<string, string | undefined>): string[] {
  return Object.entries(environment).flatMap(([name, value = '']) => [
    ...(isSecretName(name) ? secretsInHeader(value) : []),
    ...secretsInUrl(value),
  ]);
}

/** Finds `--token VALUE`, `--token=VALUE`, `TOKEN=VALUE`, `Authorization: VALUE` and URL credentials. */
export function secretsInArguments(words: readonly string[]): string[] {
  return words.flatMap((word, index) => {
    const previous = words[index - 1] ?? '';
    if (/^--?[\w-]+$/.test(previous) && isSecretName(previous) && !word.startsWith('-')) return [word];
    const [, name, value] = /^([\w-]+)(?:=|: *(?!\/\/))(.+)$/s.exec(word) ?? [];
    if (!name || !value) return secretsInUrl(word);
    return isSecretName(name) ? secretsInHeader(value) : secretsInArguments([value]);
  });
}
