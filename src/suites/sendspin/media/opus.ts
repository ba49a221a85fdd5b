import type { AudioFormat, Decoder, Encoder } from './types.ts';

const SAMPLE_RATES = [8000, 12_000, 16_000, 24_000, 48_000] as const;
/** A lossy codec leaves a faint tail behind a tone. */
const SILENCE = 0.01;

function settings(format: AudioFormat): { sampleRate: (typeof SAMPLE_RATES)[number]; channels: 1 | 2 } | undefined {
  const sampleRate = SAMPLE_RATES.find((rate) => rate === format.sample_rate);
  const { channels } = format;
  return sampleRate && (channels === 1 || channels === 2) ? { sampleRate, channels } : undefined;
}

export async function opusEncoder(format: AudioFormat, frameSize: number): Promise<Encoder | undefined> {
  const supported = settings(format);
  if (!supported) return undefined;
  const encoder = await (await import('libopus-wasm')).createEncoder({ ...supported, frameSize });
  return {
    encode: (samples) => [Buffer.from(encoder.encodeFloat(samples))],
    finish() {
      encoder.free();
      return [];
    },
  };
}

export async function opusDecoder(format: AudioFormat): Promise<Decoder | undefined> {
  const supported = settings(format);
  if (!supported) return undefined;
  const decoder = await (await import('libopus-wasm')).createDecoder(supported);
  return {
    decode(packet) {
      try {
        const samples = decoder.decodeFloat(packet);
        return { samples: samples.length / format.channels, silent: samples.every((one) => Math.abs(one) < SILENCE) };
      } catch (error) {
        return { fault: String(error) };
      }
    },
    close: () => decoder.free(),
  };
}
