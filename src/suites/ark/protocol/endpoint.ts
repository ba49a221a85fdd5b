// The shape of an Ark server as its application sees it. An adapter gives someone else's server this shape.

export type ErrorKind =
  | 'PacketTooLarge'
  | 'FrameTooLarge'
  | 'FrameDecodingFailed'
  | 'SendFailed'
  | 'RecvFailed'
  | 'Terminated'
  | 'SessionReset'
  | 'InvalidAttestation'
  | 'HandshakeFailed'
  | 'EncryptionFailed';

export type StreamFault = 'WouldBlock' | 'Interrupted' | 'TimedOut' | 'BrokenPipe';

/** What a stream or an endpoint rejects with. Any error that has such a `kind` will do. */
export class ArkError extends Error {
  readonly kind: ErrorKind | StreamFault;

  constructor(kind: ErrorKind | StreamFault, detail?: string) {
    super(detail ? `${kind}: ${detail}` : kind);
    this.kind = kind;
  }
}

export function kindOf(error: unknown): string | undefined {
  const kind = (error as { kind?: unknown } | undefined)?.kind;
  return typeof kind === 'string' ? kind : undefined;
}

export interface ArkStream {
  /** The next bytes, or none at the end of the stream. */
  read(): Promise<Uint8Array>;
  /** When it fails, any part of the bytes may have gone out. */
  write(bytes: Uint8Array): Promise<void>;
  flush(): Promise<void>;
}

/** Works only in the session that issued it. */
export interface ArkSender {
  send(message: Uint8Array): Promise<void>;
}

export type ArkEvent =
  { type: 'Connected'; sender: ArkSender } | { type: 'Disconnected' } | { type: 'Message'; message: Uint8Array };

export interface ArkServer {
  recv(): Promise<ArkEvent>;
  disconnect(): Promise<void>;
}

/** Makes a new server on the stream. It is called once for each script. */
export type ArkAdapter = (stream: ArkStream) => ArkServer | Promise<ArkServer>;
