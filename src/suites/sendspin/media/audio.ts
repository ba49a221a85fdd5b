import { flacDecoder, flacEncoder } from './flac.ts';
import { opusDecoder, opusEncoder } from './opus.ts';
import { pcmDecoder, pcmEncoder } from './pcm.ts';
import type { AudioFormat, Decoder, Encoder } from './types.ts';

const MAX_SAMPLE_RATE = 768_000;
const MAX_CHANNELS = 32;

export function describeFormat({ codec, sample_rate, channels, bit_depth }: AudioFormat): string {
  return `${codec} ${sample_rate} Hz, ${channels} ch${codec === 'opus' ? '' : `, ${bit_depth} bit`}`;
}

export function sameFormat(one: AudioFormat, other: AudioFormat): boolean {
  return describeFormat(one) === describeFormat(other);
}

/** An encoder of chunks with `samples` samples a channel, or nothing for a format that we cannot produce. */
export async function openEncoder(format: AudioFormat, samples: number): Promise<Encoder | undefined> {
  const { codec, sample_rate, channels } = format;
  if (sample_rate < 8000 || sample_rate > MAX_SAMPLE_RATE || channels < 1 || channels > MAX_CHANNELS) return undefined;
  return { pcm: pcmEncoder, flac: flacEncoder, opus: opusEncoder }[codec](format, samples);
}

/** Nothing for a format that we cannot decode. */
export async function openDecoder(format: AudioFormat, header: Buffer): Promise<Decoder | undefined> {
  return { pcm: pcmDecoder, flac: flacDecoder, opus: opusDecoder }[format.codec](format, header);
}
