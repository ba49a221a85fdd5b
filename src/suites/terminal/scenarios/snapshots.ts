import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readUserText, writeWholeFile } from 'wireproof';

export interface Snapshots {
  /** Where the snapshot of this name is kept, for messages. */
  pathOf(name: string): string;
  read(name: string): string | undefined;
  /** Given when snapshots are to be updated. */
  write?(name: string, text: string): void;
}

export function snapshotsIn(folder: string, update = false): Snapshots {
  const pathOf = (name: string): string => join(folder, `${name}.txt`);
  return {
    pathOf,
    read: (name) => (existsSync(pathOf(name)) ? readUserText(pathOf(name)) : undefined),
    write: update ? (name, text) => writeWholeFile(pathOf(name), text) : undefined,
  };
}
