import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { openDecoder } from '../../src/suites/sendspin/media/audio.ts';
import { beeps, renderTrack } from '../../src/suites/sendspin/media/tone.ts';

const format = (codec, sample_rate, channels, bit_depth) => ({ codec, sample_rate, channels, bit_depth });
const render = async (wanted, score = beeps(2, 2)) => {
  const track = await renderTrack(wanted, score);
  return { header: track.header, chunks: [...track.chunks] };
};

test.each([
  [44_100, 2, 16],
  [96_000, 1, 24],
  [11_025, 6, 16],
])('the flac program decodes our FLAC to our PCM: %i Hz, %i channels, %i bits', async (...shape) => {
  const { header, chunks } = await render(format('flac', ...shape));
  expect(header).toHaveLength(42);
  expect(chunks).toHaveLength(8);
  const flags = ['-dcs', '--force-raw-format', '--endian=little', '--sign=signed', '-'];
  const decoded = execFileSync('flac', flags, { input: Buffer.concat([header, ...chunks]), stdio: 'pipe' });
  expect(decoded.equals(Buffer.concat((await render(format('pcm', ...shape))).chunks))).toBe(true);
});

test('the tone is quiet, and 24-bit samples are packed little-endian', async () => {
  const [chunk] = (await render(format('pcm', 48_000, 1, 24))).chunks;
  expect(chunk).toHaveLength(960 * 3);
  const peak = Math.max(...Array.from({ length: 960 }, (_, at) => chunk.readIntLE(at * 3, 3))) / 2 ** 23;
  expect(peak).toBeCloseTo(0.05, 3);
});

test('Opus packets last 20 ms, and carry the beep and the silence after it', async () => {
  const opus = format('opus', 48_000, 2, 16);
  const decoder = await openDecoder(opus, Buffer.alloc(0));
  const heard = (await render(opus, beeps(1, 3))).chunks.map((packet) => decoder.decode(packet));
  expect(heard.map(({ samples }) => samples)).toEqual(Array(6).fill(960));
  expect([heard[1].silent, heard[5].silent]).toEqual([false, true]);
});

test('a FLAC chunk must hold whole frames', async () => {
  const flac = format('flac', 48_000, 2, 16);
  const { header, chunks } = await render(flac);
  const decoder = await openDecoder(flac, header);
  expect(decoder.decode(Buffer.concat(chunks.slice(4, 6)))).toEqual({ samples: 1920, silent: false });
  expect(decoder.decode(chunks[2])).toEqual({ samples: 960, silent: true });
  expect(decoder.decode(Buffer.concat([chunks[0], chunks[1].subarray(0, 40)]))).toHaveProperty('fault');
  expect(decoder.decode(chunks[0].subarray(5))).toHaveProperty('fault');
});

test('a format that we cannot produce gives no track', async () => {
  const formats = [
    format('opus', 44_100, 2, 16),
    format('pcm', 48_000, 2, 12),
    format('flac', 48_000, 9, 16),
    format('pcm', 1e9, 2, 16),
  ];
  for (const wanted of formats) expect(await renderTrack(wanted, beeps(1, 1))).toBeUndefined();
});
