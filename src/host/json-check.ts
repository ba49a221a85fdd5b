// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON forbids them in a string
const PLAIN_CHARACTERS = /[^"\\\u0000-\u001f]*/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;
const LITERAL = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y;
/** Past this many characters, a regular expression crosses a string faster than a loop. */
const SHORT_RUN = 32;

const [QUOTE, BACKSLASH, COMMA, COLON, SPACE] = [0x22, 0x5c, 0x2c, 0x3a, 0x20];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

function endOfMatch(pattern: RegExp, text: string, start: number): number {
  pattern.lastIndex = start;
  return pattern.test(text) ? pattern.lastIndex : -1;
}

function endOfString(text: string, start: number): number {
  let runEnd = start + SHORT_RUN;
  for (let position = start + 1; position > 0; ) {
    if (position > runEnd) position = endOfMatch(PLAIN_CHARACTERS, text, position);
    const code = text.charCodeAt(position);
    if (code === QUOTE) return position + 1;
    if (code === BACKSLASH) {
      position = endOfMatch(ESCAPE, text, position);
      runEnd = position + SHORT_RUN;
    } else position = code >= SPACE ? position + 1 : -1;
  }
  return -1;
}

function afterSpaces(text: string, start: number): number {
  let position = start;
  while (text.charCodeAt(position) === SPACE) position++;
  return position;
}

/** Where the value of the member that starts here starts. */
function afterKey(text: string, start: number): number {
  const end = text.charCodeAt(start) === QUOTE ? endOfString(text, start) : -1;
  return text.charCodeAt(end) === COLON ? afterSpaces(text, end + 1) : -1;
}

/**
 * Where the JSON value that starts here ends, or -1. It builds nothing, whereas parsing a large result takes ten times
 * its size in memory. It allows spaces only after a comma or a colon, so -1 does not prove that the text is invalid.
 */
export function endOfValidJson(text: string, start: number): number {
  const closers: number[] = [];
  for (let position = start; position >= 0; ) {
    const code = text.charCodeAt(position);
    if (code === OPEN_OBJECT || code === OPEN_ARRAY) {
      const closer = code === OPEN_OBJECT ? CLOSE_OBJECT : CLOSE_ARRAY;
      if (text.charCodeAt(++position) !== closer) {
        closers.push(closer);
        if (code === OPEN_OBJECT) position = afterKey(text, position);
        continue;
      }
      position++;
    } else position = code === QUOTE ? endOfString(text, position) : endOfMatch(LITERAL, text, position);
    while (closers.length > 0 && text.charCodeAt(position) === closers[closers.length - 1]) {
      closers.pop();
      position++;
    }
    if (closers.length === 0) return position;
    if (text.charCodeAt(position) !== COMMA) return -1;
    position = afterSpaces(text, position + 1);
    if (closers[closers.length - 1] === CLOSE_OBJECT) position = afterKey(text, position);
  }
  return -1;
}
