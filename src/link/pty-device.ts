import { closeSync, constants, openSync, readdirSync } from 'node:fs';
import type { SocketConstructorOpts } from 'node:net';
import { ReadStream } from 'node:tty';

/** How the kernel treats what is typed and printed, as far as a test needs to know. */
export interface LineSettings {
  echo: boolean;
  /** Input is collected and edited a line at a time (ICANON). */
  lineMode: boolean;
  /** Control characters are echoed as `^X` (ECHOCTL). */
  caretEcho: boolean;
  returnIsNewline: boolean;
  newlineAddsReturn: boolean;
  /** Bytes that raise a signal. Empty while the program reads them as keys. */
  signalKeys: number[];
  /** Bytes that the kernel acts on and does not echo as text: erase, end of file, flow control and the like. */
  editingKeys: number[];
}

/** The layout of `struct termios` and the numbers that differ between systems, from each one's <termios.h>. */
const LINUX = {
  flagBytes: 4,
  keysAt: 17,
  bits: { ECHO: 0x8, ICANON: 0x2, ISIG: 0x1, ECHOCTL: 0x200, ICRNL: 0x100, IXON: 0x400, OPOST_ONLCR: 0x5 },
  keys: { signal: [0, 1, 10], editing: [2, 3, 4, 12, 14, 15], flow: [8, 9] },
  setWindowSize: 0x5414,
  lineBytes: 4096,
};
const DARWIN: typeof LINUX = {
  flagBytes: 8,
  keysAt: 32,
  bits: { ECHO: 0x8, ICANON: 0x100, ISIG: 0x80, ECHOCTL: 0x40, ICRNL: 0x100, IXON: 0x200, OPOST_ONLCR: 0x3 },
  keys: { signal: [8, 9, 10], editing: [0, 3, 4, 5, 6, 14], flow: [12, 13] },
  setWindowSize: 0x80087467,
  lineBytes: 1024,
};
const system = process.platform === 'darwin' ? DARWIN : LINUX;
const IUTF8 = 0x4000;
const F_SETFD = 2;
const FD_CLOEXEC = 1;
const POLLIN = 1;

/** In line mode the kernel drops the rest of a line that is longer than this, newline included. */
export const MAX_LINE_BYTES: number = system.lineBytes;

const PROTOTYPES = {
  grantpt: 'int grantpt(int)',
  unlockpt: 'int unlockpt(int)',
  ptsname: 'int ptsname_r(int, void *, size_t)',
  tcgetattr: 'int tcgetattr(int, void *)',
  tcsetattr: 'int tcsetattr(int, int, void *)',
  tcgetpgrp: 'int tcgetpgrp(int)',
  ioctl: 'int ioctl(int, unsigned long, ...)',
  fcntl: 'int fcntl(int, int, ...)',
  dup: 'int dup(int)',
  poll: 'int poll(void *, unsigned long, int)',
  read: 'long read(int, void *, size_t)',
  write: 'long write(int, void *, size_t)',
};
type Libc = Record<keyof typeof PROTOTYPES, (...parameters: unknown[]) => number>;
let libc: Promise<Libc> | undefined;

/**
 * The C library is called directly because Node's pty packages do not show the line settings, without which echo
 * cannot be told from output, and they let every other child inherit the terminal.
 */
async function loadLibc(): Promise<Libc> {
  if (process.platform !== 'linux' && process.platform !== 'darwin') {
    throw new Error(`terminals need Linux or macOS, and this is ${process.platform}`);
  }
  const { default: koffi } = await import('koffi').catch((cause) => {
    throw new Error('the optional package koffi did not load; install wireproof with its optional dependencies', {
      cause,
    });
  });
  const library = koffi.load(null);
  const calls: Record<string, unknown> = {};
  for (const [name, prototype] of Object.entries(PROTOTYPES)) calls[name] = library.func(prototype);
  return calls as Libc;
}

/** Both ends of one pseudo-terminal. No call on it blocks. */
export class PtyDevice {
  readonly path: string;
  #master: number;
  readonly #libc: Libc;
  readonly #termios = Buffer.alloc(128);
  #slave: number | undefined;
  #reader: ReadStream | undefined;

  static async open(columns: number, rows: number): Promise<PtyDevice> {
    libc ??= loadLibc();
    return new PtyDevice(await libc, columns, rows);
  }

  private constructor(calls: Libc, columns: number, rows: number) {
    this.#libc = calls;
    this.#master = openSync('/dev/ptmx', constants.O_RDWR | constants.O_NOCTTY | constants.O_NONBLOCK);
    const name = Buffer.alloc(128);
    calls.grantpt(this.#master);
    calls.unlockpt(this.#master);
    calls.ptsname(this.#master, name, name.length);
    this.path = name.toString('utf8', 0, name.indexOf(0));
    this.#slave = openSync(this.path, constants.O_RDWR | constants.O_NOCTTY);
    this.resize(columns, rows);
    calls.tcgetattr(this.#master, this.#termios);
    this.#termios.writeUInt32LE(this.#termios.readUInt32LE(0) | IUTF8);
    calls.tcsetattr(this.#master, 0, this.#termios);
  }

  /** The program's end, while we still hold it. */
  get slave(): number | undefined {
    return this.#slave;
  }

  /** Once we let go of the program's end, reading ends when its last user has closed it. */
  releaseSlave(): void {
    if (this.#slave !== undefined) closeSync(this.#slave);
    this.#slave = undefined;
  }

  /** Reads into `buffer` whenever there is output. At `onEnd`, more may still be queued: libuv stops at a hang-up. */
  listen(buffer: Buffer, onRead: (length: number) => void, onEnd: () => void): void {
    const callback = (length: number): boolean => {
      onRead(length);
      return true;
    };
    // The stream closes its descriptor at the end, which Linux reports as EIO, and ours must outlast that.
    const descriptor = this.#libc.dup(this.#master);
    this.#libc.fcntl(descriptor, F_SETFD, 'int', FD_CLOEXEC);
    this.#reader = new ReadStream(descriptor, { onread: { buffer, callback } } as SocketConstructorOpts);
    this.#reader.on('end', onEnd).on('error', onEnd).resume();
  }

  close(): void {
    this.releaseSlave();
    this.#reader?.destroy();
    closeSync(this.#master);
    // The number will soon be another file's.
    this.#master = -1;
  }

  /** Node marks what it opens, but not every descriptor that it inherited or that an add-on opened. */
  keepDescriptorsFromChildren(): void {
    for (const descriptor of readdirSync('/dev/fd').map(Number)) {
      if (descriptor > 2) this.#libc.fcntl(descriptor, F_SETFD, 'int', FD_CLOEXEC);
    }
  }

  resize(columns: number, rows: number): void {
    this.#libc.ioctl(this.#master, system.setWindowSize, 'void *', Uint16Array.of(rows, columns, 0, 0));
  }

  /** The process group that keys such as Ctrl-C would reach, or nothing before the program has taken the terminal. */
  foregroundGroup(): number | undefined {
    const group = this.#libc.tcgetpgrp(this.#master);
    return group > 0 ? group : undefined;
  }

  settings(): LineSettings {
    const termios = this.#termios;
    this.#libc.tcgetattr(this.#master, termios);
    const { bits, keys, keysAt, flagBytes } = system;
    const input = termios.readUInt32LE(0);
    const output = termios.readUInt32LE(flagBytes);
    const local = termios.readUInt32LE(3 * flagBytes);
    const bytesOf = (slots: number[], enabled: number): number[] =>
      enabled ? slots.map((slot) => termios.readUInt8(keysAt + slot)).filter((byte) => byte !== 0) : [];
    return {
      echo: (local & bits.ECHO) !== 0,
      lineMode: (local & bits.ICANON) !== 0,
      caretEcho: (local & bits.ECHOCTL) !== 0,
      returnIsNewline: (input & bits.ICRNL) !== 0,
      newlineAddsReturn: (output & bits.OPOST_ONLCR) === bits.OPOST_ONLCR,
      signalKeys: bytesOf(keys.signal, local & bits.ISIG),
      editingKeys: bytesOf(keys.editing, local & bits.ICANON).concat(bytesOf(keys.flow, input & bits.IXON)),
    };
  }

  /** How many bytes were read; none when nothing is waiting or the terminal is closed. */
  read(into: Buffer): number {
    return Math.max(0, this.#libc.read(this.#master, into, into.length));
  }

  /** How many bytes the terminal took; none when its input queue is full. */
  write(bytes: Buffer): number {
    return Math.max(0, this.#libc.write(this.#master, bytes, bytes.length));
  }

  /** Linux takes in typed bytes on a worker thread. Polling the program's end makes it finish them now. */
  settleInput(): void {
    if (this.#slave !== undefined) this.#libc.poll(Int32Array.of(this.#slave, POLLIN), 1, 0);
  }
}
