import { openDecoder } from '../media/audio.ts';
import type { AudioFormat, Decoder } from '../media/types.ts';

/** No server should send a shorter chunk, so one that decodes to less was misread. */
const SHORTEST_CHUNK_MS = 15;

/**
 * Decodes real audio and counts the beeps in it, in place of making sound. Audio stays buffered until somebody
 * listens, so what is heard never depends on how busy the machine is.
 */
export class Speaker {
  volume = 60;
  muted = false;
  #decoder: Decoder | undefined;
  #fewestSamples = 0;
  #bufferedBeeps = 0;
  #sounding = false;
  #garbled = false;
  /** A decoder takes time to load, and what follows it has to keep its order. */
  #work: Promise<unknown> = Promise.resolve();

  start(format: AudioFormat | undefined, header: Buffer = Buffer.alloc(0)): void {
    this.#queue(async () => {
      this.#decoder?.close();
      this.#fewestSamples = ((format?.sample_rate ?? 0) * SHORTEST_CHUNK_MS) / 1000;
      this.#decoder = format && (await openDecoder(format, header));
    });
  }

  buffer(chunk: Buffer): void {
    this.#queue(() => {
      const decoded = this.#decoder?.decode(chunk);
      if (!decoded) return;
      if ('fault' in decoded || decoded.samples < this.#fewestSamples) this.#garbled = true;
      else {
        if (!decoded.silent && !this.#sounding) this.#bufferedBeeps++;
        this.#sounding = !decoded.silent;
      }
    });
  }

  clear(): void {
    this.#queue(() => {
      this.#bufferedBeeps = 0;
      this.#sounding = this.#garbled = false;
    });
  }

  /** Plays out the buffer, and gives the count of beeps or `noise`. */
  async listen(ignoreMute: boolean): Promise<number | 'noise'> {
    await this.#work;
    const heard = this.#garbled ? 'noise' : this.#bufferedBeeps;
    this.clear();
    return this.muted && !ignoreMute ? 0 : heard;
  }

  #queue(job: () => unknown): void {
    this.#work = this.#work.then(job);
  }
}
