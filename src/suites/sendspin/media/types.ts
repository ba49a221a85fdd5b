export const CODECS = ['pcm', 'flac', 'opus'] as const;
export type AudioCodec = (typeof CODECS)[number];

export interface AudioFormat {
  codec: AudioCodec;
  sample_rate: number;
  channels: number;
  bit_depth: number;
}

export interface Encoder {
  /** What `codec_header` carries. */
  header?: Buffer;
  /** Takes one chunk of interleaved samples from -1 to 1. FLAC gives a chunk only once the next has begun. */
  encode(samples: Float32Array): Buffer[];
  /** Frees the encoder, and gives what it held back. */
  finish(): Buffer[];
}

export type Decoded = { samples: number; silent: boolean } | { fault: string };

export interface Decoder {
  decode(chunk: Buffer): Decoded;
  close(): void;
}
