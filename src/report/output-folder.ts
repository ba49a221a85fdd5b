import { existsSync, mkdirSync, readdirSync, renameSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileNamePart } from '../data/text.ts';
import { messageOf, UsageError } from '../errors.ts';
import { RecordingWriter } from '../recording/writer.ts';
import type { ReportOptions } from '../run/options.ts';

export const RECORDING_FILE = 'protocol.log.jsonl';
const REPORT_FILES = ['report.json', 'report.html', 'junit.xml'];

/** Replaces a file in one step, so that a failure leaves the old content whole. */
export function writeWholeFile(file: string, content: string | Uint8Array, mode = 0o666): void {
  const draft = join(dirname(file), `.${basename(file)}.${process.pid}.tmp`);
  try {
    mkdirSync(dirname(file), { recursive: true });
    // A private file may be the only copy of a key, so it is on the disk before it takes the old one's place.
    writeFileSync(draft, content, { mode, flush: mode === 0o600 });
    renameSync(draft, file);
  } catch (error) {
    if (existsSync(draft)) rmSync(draft);
    throw new UsageError(`Cannot write ${file}: ${messageOf(error)}`);
  }
}

/** Makes `./wireproof-<subject>-<timestamp>`, or that with a number after it. It is never an earlier run's. */
export function newRunFolder(subjectName: string): string {
  const stem = `wireproof-${fileNamePart(subjectName)}-${new Date().toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-')}`;
  for (let attempt = 1; ; attempt++) {
    const folder = attempt === 1 ? stem : `${stem}-${attempt}`;
    if (mkdirSync(folder, { recursive: true }) !== undefined) return folder;
  }
}

/** The folder of one run's files. */
export class OutputFolder {
  #writer: RecordingWriter | undefined;

  private constructor(
    readonly path: string,
    readonly isNew: boolean,
  ) {}

  static open(outputDir: ReportOptions['outputDir'], subjectName: string): OutputFolder | undefined {
    if (outputDir === undefined) return undefined;
    try {
      if (typeof outputDir === 'function') return new OutputFolder(outputDir(subjectName), true);
      const isNew = mkdirSync(outputDir, { recursive: true }) !== undefined;
      // An earlier report must not pass for the result of a run that wrote none.
      for (const name of REPORT_FILES) rmSync(join(outputDir, name), { force: true });
      return new OutputFolder(outputDir, isNew);
    } catch (error) {
      throw new UsageError(`Cannot use the output folder: ${messageOf(error)}`);
    }
  }

  startRecording(): RecordingWriter {
    this.#writer = new RecordingWriter(join(this.path, RECORDING_FILE));
    return this.#writer;
  }

  write(name: string, content: string): void {
    writeWholeFile(join(this.path, name), content);
  }

  /** A suite's own file. Its name cannot leave the folder or take the place of one of ours. */
  attach(name: string, content: string): string {
    const safe = fileNamePart(name);
    const free = [RECORDING_FILE, ...REPORT_FILES].includes(safe) ? `attached-${safe}` : safe;
    this.write(free, content);
    return free;
  }

  /** Takes back what a run that ends with no report has made. */
  discard(): void {
    this.#writer?.discard();
    for (const name of REPORT_FILES) rmSync(join(this.path, name), { force: true });
    if (this.isNew && existsSync(this.path) && readdirSync(this.path).length === 0) rmdirSync(this.path);
  }
}
