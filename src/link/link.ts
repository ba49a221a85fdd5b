import type { Readable, Writable } from 'node:stream';
import type { LinkEnd } from '../recording/events.ts';

/** On a link that keeps messages apart, a string travels as a text message. */
export type Wire = Uint8Array | string;

export interface Receiver {
  data(chunk: Buffer, isText: boolean): void;
  closed(end: Omit<LinkEnd, 'by'>): void;
}

/** Moves bytes or messages, and knows no protocol. Writing never blocks and never throws. */
export interface Link {
  readonly transport: string;
  readonly address: string;
  /** Starts the flow of input. Called once. */
  read(receiver: Receiver): void;
  /** Resolves when the system has taken the data, or never will. */
  write(data: Wire): Promise<void>;
  /** Stops and resumes reading, so that the other side's writes back up. */
  stall(stalled: boolean): void;
  /** Ends our direction and goes on reading. */
  halfClose(): void;
  /** Where the transport has pings. The answer comes after all that the other side sent before it. */
  ping?(): Promise<void>;
  close(): void;
  /** Drops the link with no goodbye. */
  reset(): void;
}

export interface StreamLinkParts {
  transport: string;
  address: string;
  input: Readable;
  output: Writable;
  /** Settles after the last input. */
  ended: Promise<Omit<LinkEnd, 'by'>>;
  close(): void;
  reset(): void;
}

export function streamLink({ input, output, ended, ...parts }: StreamLinkParts): Link {
  // A failed write shows as the end of the link.
  output.on('error', () => {});
  return {
    ...parts,
    read(receiver) {
      input.on('data', (chunk: Buffer) => receiver.data(chunk, false)).resume();
      void ended.then((end) => receiver.closed(end));
    },
    write: (data) => new Promise((resolve) => (output.writable ? output.write(data, () => resolve()) : resolve())),
    stall: (stalled) => void (stalled ? input.pause() : input.resume()),
    halfClose: () => void output.end(),
  };
}
