// biome-ignore-all lint/suspicious/noControlCharactersInRegex: this file is about control characters

/** Anything but text, colours and erasing within a line. Such output may ask a question or move the cursor. */
const MORE_THAN_TEXT = /\x1b(?!\[[0-9;:]*[mK])|[\x0e\x0f\x80-\x9f]/;
const STYLE = /\x1b\[[0-9;:]*m/g;

export function isOnlyText(output: string): boolean {
  return !MORE_THAN_TEXT.test(output);
}

/**
 * A shorter text that leaves the same screen, made by leaving out what would only scroll past. Emulating a flood
 * costs more than the kernel takes to deliver it.
 */
export function shortenScrolling(text: string, columns: number, rows: number): string {
  // One screenful takes the cursor to the bottom, and one more scrolls every earlier line away.
  let headEnd = 0;
  let tailStart = text.length;
  for (let line = 0; line <= rows && headEnd >= 0; line++) headEnd = text.indexOf('\r\n', headEnd + 1);
  for (let line = 0; line <= 2 * rows && tailStart > 0; line++) tailStart = text.lastIndexOf('\r\n', tailStart - 1);
  if (headEnd > 0 && tailStart > headEnd) {
    return text.slice(0, headEnd) + stylesLeftBy(text.slice(headEnd, tailStart)) + text.slice(tailStart);
  }
  const kept = 2 * (rows + 1) * columns;
  return text.replace(/[ -~]+/g, (run) => {
    const spare = run.length - 2 * kept;
    return spare < columns ? run : run.slice(0, kept) + run.slice(kept + spare - (spare % columns));
  });
}

function stylesLeftBy(text: string): string {
  if (!text.includes('\x1b')) return '';
  const reset = text.lastIndexOf('\x1b[0m');
  const sinceReset = text.slice(Math.max(0, reset));
  return (
    sinceReset
      .slice(Math.max(0, sinceReset.lastIndexOf('\x1b[m')))
      .match(STYLE)
      ?.join('') ?? ''
  );
}
