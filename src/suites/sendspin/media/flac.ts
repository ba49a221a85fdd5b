import type * as LibFlac from 'libflacjs/dist/libflac.js';
import { quantize } from './pcm.ts';
import type { AudioFormat, Decoder, Encoder } from './types.ts';

const MARKER = 'fLaC';
/** The marker, a block header and STREAMINFO. */
const HEADER_BYTES = 42;
const STREAMINFO_BYTES = 34;
const LAST_BLOCK = 0x80;
const COMPRESSION_LEVEL = 5;

async function loadLibFlac(): Promise<typeof LibFlac> {
  const { default: flac } = (await import('libflacjs/dist/libflac.js')) as unknown as { default: typeof LibFlac };
  if (!flac.isReady()) await new Promise((ready) => flac.on('ready', ready));
  return flac;
}

export function isFlacHeader(header: Buffer): boolean {
  return (
    header.length >= HEADER_BYTES &&
    header.toString('latin1', 0, MARKER.length) === MARKER &&
    (header.readUInt32BE(MARKER.length) & 0x7fff_ffff) === STREAMINFO_BYTES
  );
}

/** The header cut to its STREAMINFO block, which is then the last. */
function bareHeader(header: Buffer): Buffer {
  const bare = Buffer.from(header.subarray(0, HEADER_BYTES));
  bare[MARKER.length] = LAST_BLOCK;
  return bare;
}

export async function flacEncoder(format: AudioFormat, blockSize: number): Promise<Encoder | undefined> {
  const { sample_rate, channels, bit_depth } = format;
  const flac = await loadLibFlac();
  const encoder = flac.create_libflac_encoder(sample_rate, channels, bit_depth, COMPRESSION_LEVEL, 0, false, blockSize);
  const written: Buffer[] = [];
  const status = flac.init_encoder_stream(encoder, (data) => {
    written.push(Buffer.from(data));
  });
  if (status !== 0) {
    flac.FLAC__stream_encoder_delete(encoder);
    return undefined;
  }
  return {
    header: bareHeader(Buffer.concat(written.splice(0))),
    encode(samples) {
      flac.FLAC__stream_encoder_process_interleaved(encoder, quantize(samples, bit_depth), samples.length / channels);
      return written.splice(0);
    },
    finish() {
      flac.FLAC__stream_encoder_finish(encoder);
      flac.FLAC__stream_encoder_delete(encoder);
      return written.splice(0);
    },
  };
}

/** Decodes each chunk as a stream of its own, since a chunk must hold whole frames. */
export async function flacDecoder({ bit_depth }: AudioFormat, header: Buffer): Promise<Decoder | undefined> {
  if (![8, 16, 24].includes(bit_depth) || !isFlacHeader(header)) return undefined;
  const flac = await loadLibFlac();
  const start = bareHeader(header);
  // A stream's total length and digest do not hold for one chunk of it.
  start.fill(0, 22).writeUInt8(start.readUInt8(21) & 0xf0, 21);
  return {
    decode(chunk) {
      let unread = Buffer.concat([start, chunk]);
      let fault: string | undefined;
      const heard = { samples: 0, silent: true };
      const decoder = flac.create_libflac_decoder(false);
      flac.init_decoder_stream(
        decoder,
        (size) => {
          const buffer = unread.subarray(0, size);
          unread = unread.subarray(size);
          return { buffer, readDataLength: buffer.length, error: false };
        },
        (channels, { blocksize }) => {
          heard.samples += blocksize;
          heard.silent &&= channels.every((bytes) => bytes.every((byte) => byte === 0));
        },
        (_code, name) => {
          fault ??= `libFLAC reports ${name}`;
        },
      );
      flac.FLAC__stream_decoder_process_until_end_of_stream(decoder);
      flac.FLAC__stream_decoder_delete(decoder);
      // libFLAC drops a cut frame at the end in silence. Over whole frames, each with its CRC, the CRC comes to zero.
      if (heard.samples === 0 || crc16(chunk) !== 0) fault ??= 'it does not hold whole FLAC frames';
      return fault ? { fault } : heard;
    },
    close() {},
  };
}

function crc16(bytes: Buffer): number {
  let crc = 0;
  for (const byte of bytes) {
    crc ^= byte << 8;
    for (let bit = 0; bit < 8; bit++) crc = ((crc << 1) ^ (crc & 0x8000 ? 0x8005 : 0)) & 0xffff;
  }
  return crc;
}
