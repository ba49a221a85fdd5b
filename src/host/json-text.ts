// Reads and edits JSON as text. Parsing and printing it again would round large numbers and reorder keys.
// Every function here takes text that `JSON.parse` has accepted, unless it says otherwise.

export interface Span {
  start: number;
  end: number;
}

interface Child extends Span {
  key: string | undefined;
}

function isEscaped(text: string, position: number): boolean {
  let before = position;
  while (text[before - 1] === '\\') before--;
  return (position - before) % 2 === 1;
}

function closingQuote(text: string, opening: number): number {
  let found = text.indexOf('"', opening + 1);
  while (isEscaped(text, found)) found = text.indexOf('"', found + 1);
  return found;
}

/** The members of the object, or the items of the array, that starts at `from`. */
function childrenAt(text: string, from: number): Child[] {
  const children: Child[] = [];
  const punctuation = /["{}[\],:]/g;
  punctuation.lastIndex = from;
  let depth = 0;
  let start = from;
  let key: string | undefined;
  while (punctuation.test(text)) {
    const position = punctuation.lastIndex - 1;
    const mark = text[position];
    if (mark === '"') punctuation.lastIndex = closingQuote(text, position) + 1;
    else if (mark === '{' || mark === '[') {
      if (++depth === 1) start = position + 1;
    } else if (depth > 1) {
      if (mark === '}' || mark === ']') depth--;
    } else {
      const piece = text.slice(start, position);
      if (mark === ':') key = JSON.parse(piece);
      else if (piece.trim()) children.push({ key, start, end: position });
      if (mark === '}' || mark === ']') break;
      start = position + 1;
    }
  }
  return children;
}

function spanAt(text: string, path: string[]): Span {
  let span: Span = { start: 0, end: text.length };
  for (const name of path) {
    // Of repeated keys, `JSON.parse` keeps the last.
    const child = childrenAt(text, span.start).findLast(({ key }) => key === name);
    if (!child) throw new Error(`The message has no ${path.join('.')}.`);
    span = child;
  }
  return span;
}

/** The source of the value at a path that exists. */
export function textAt(text: string, ...path: string[]): string {
  const { start, end } = spanAt(text, path);
  return text.slice(start, end).trim();
}

/** The same text with other source for the value at a path that exists. */
export function replaceAt(text: string, path: string[], source: string): string {
  const { start, end } = spanAt(text, path);
  return text.slice(0, start) + source + text.slice(end);
}

/** The source of each item of an array. */
export function itemTexts(text: string): string[] {
  return childrenAt(text, 0).map(({ start, end }) => text.slice(start, end).trim());
}

/** The balanced `{...}` that any text ends with, which may or may not be JSON. */
export function trailingObject(text: string): Span | undefined {
  const end = text.trimEnd().length;
  if (text[end - 1] !== '}') return undefined;
  let depth = 0;
  let inString = false;
  for (let position = end - 1; position >= 0; position--) {
    const mark = text[position];
    if (mark === '"' && !isEscaped(text, position)) inString = !inString;
    else if (inString) continue;
    else if (mark === '}') depth++;
    else if (mark === '{' && --depth === 0) return { start: position, end };
  }
  return undefined;
}

/** An object without those of the named members that are null. */
export function withoutNulls(text: string, names: string[]): string {
  const members = childrenAt(text, 0).map(({ key = '', start, end }) => [key, text.slice(start, end).trim()] as const);
  const kept = members.filter(([key, source]) => source !== 'null' || !names.includes(key));
  return `{${kept.map(([key, source]) => `${JSON.stringify(key)}:${source}`).join(',')}}`;
}
