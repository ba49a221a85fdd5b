/** What an adapter may supply. `must` are the placeholders that an operation cannot do without, `may` its others. */
export const OPERATIONS = {
  rewrite: { must: ['input'], may: ['output'] },
  name: { must: ['input'], may: ['algorithm', 'output'] },
  'create-delta': { must: ['source', 'target'], may: ['output'] },
  'apply-delta': { must: ['source', 'delta'], may: ['output'] },
  init: { must: [], may: [] },
  commit: { must: ['message'], may: ['files'] },
  remove: { must: [], may: ['files'] },
  branch: { must: ['message', 'branch'], may: ['files'] },
  tag: { must: ['tag'], may: [] },
  checkout: { must: [], may: ['branch'] },
  read: { must: ['name'], may: ['output'] },
  serve: { must: ['port'], may: [] },
  clone: { must: ['url'], may: [] },
  push: { must: ['url'], may: [] },
  pull: { must: ['url'], may: [] },
  'push-as': { must: [], may: ['url', 'login-url', 'password'] },
  'add-user': { must: ['user', 'password'], may: [] },
  repack: { must: [], may: [] },
  shun: { must: ['name'], may: [] },
} as const;

export type Operation = keyof typeof OPERATIONS;

/** These have a value in every operation. */
export const COMMON_PLACEHOLDERS = ['dir', 'repo', 'user', 'here', 'fossil'];

export type Values = Record<string, string | readonly string[]>;

export interface Adapter {
  name: string;
  /** The value of `{here}`. */
  folder: string;
  env: Record<string, string>;
  /** Each is some commands, run in order. */
  operations: Partial<Record<Operation, string[][]>>;
}

// `{{word}}` is a way to write `{word}` itself, and `${word}` belongs to a script.
const PLACEHOLDER = /\{(\{[\w-]+\})\}|(?<!\$)\{([A-Za-z][\w-]*)\}/g;

export function placeholdersIn(word: string): string[] {
  return [...word.matchAll(PLACEHOLDER)].flatMap(([, , name]) => name ?? []);
}

export function uses(adapter: Adapter, operation: Operation, placeholder: string): boolean {
  return (adapter.operations[operation] ?? []).flat().flatMap(placeholdersIn).includes(placeholder);
}

/** Puts values in place of placeholders. A value is never read again, so it may hold braces itself. */
export function fillWord(word: string, values: Values): string {
  return word.replace(PLACEHOLDER, (_, literal?: string, name = '') => literal ?? String(values[name]));
}

export function fillCommand(command: readonly string[], values: Values): string[] {
  return command.flatMap((word) => (word === '{files}' ? (values.files ?? []) : fillWord(word, values)));
}
