import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratch } from '../support/command.ts';

export const recordingOf = ({ dir }) => readFileSync(join(dir, 'protocol.log.jsonl'), 'utf8');

/** Writes files into a new folder, and gives the path of the first. */
export function written(files) {
  const folder = scratch();
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content, { mode: 0o755 });
  return join(folder, Object.keys(files)[0]);
}
