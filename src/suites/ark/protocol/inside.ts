// The view from inside a server: we make its calls, and answer the calls that it makes on its stream.
import {
  type ArkAdapter,
  ArkError,
  type ArkSender,
  type ArkServer,
  type ArkStream,
  kindOf,
  type StreamFault,
} from './endpoint.ts';

export type Command =
  | { do: 'start' | 'recv' | 'retain' | 'disconnect' }
  | { do: 'send'; bytes?: Uint8Array; size?: number; retained?: boolean };

/** `ok`, the type of an event, or the kind of an error. */
export type Result = { result: string; bytes?: Uint8Array };

export type StreamCall = { call: 'read' | 'flush' } | { call: 'write'; bytes: Uint8Array };

/** For a read, `chunk` is the most that may be handed to the server at once, and no bytes are the end of the stream. */
export type Answer = { bytes?: Uint8Array; chunk?: number; error?: StreamFault };

export type Perform = (command: Command) => Promise<Result>;
export type Ask = (call: StreamCall) => Promise<Answer>;

/** Begins the result of a call that failed with no error of the protocol's. */
export const THREW = 'it threw';

const OK: Result = { result: 'ok' };
let filler = new Uint8Array();

function askingStream(ask: Ask): ArkStream {
  let unread: Uint8Array = new Uint8Array();
  let chunk = 0;
  const succeed = async (call: StreamCall): Promise<Answer> => {
    const answer = await ask(call);
    if (answer.error) throw new ArkError(answer.error);
    return answer;
  };
  return {
    async read(): Promise<Uint8Array> {
      if (unread.length === 0) ({ bytes: unread = new Uint8Array(), chunk = 0 } = await succeed({ call: 'read' }));
      const piece = unread.subarray(0, chunk || unread.length);
      unread = unread.subarray(piece.length);
      return piece;
    },
    write: async (bytes: Uint8Array): Promise<void> => void (await succeed({ call: 'write', bytes })),
    flush: async (): Promise<void> => void (await succeed({ call: 'flush' })),
  };
}

/** Performs commands on an adapter's servers. A server that offers the control channel does the same in its language. */
export function performOn(adapter: ArkAdapter, ask: Ask): Perform {
  let server: ArkServer;
  let senders: { current?: ArkSender; retained?: ArkSender } = {};

  async function perform(command: Command): Promise<Result> {
    switch (command.do) {
      case 'start':
        server = await adapter(askingStream(ask));
        senders = {};
        return OK;
      case 'recv': {
        const event = await server.recv();
        if (event.type === 'Connected') senders.current = event.sender;
        return { result: event.type, bytes: event.type === 'Message' ? event.message : undefined };
      }
      case 'retain':
        senders.retained = senders.current;
        return OK;
      case 'disconnect':
        await server.disconnect();
        return OK;
      case 'send': {
        const sender = command.retained ? senders.retained : senders.current;
        if (!sender) return { result: 'EncryptionFailed' };
        if (command.size !== undefined && filler.length !== command.size) filler = new Uint8Array(command.size);
        await sender.send(command.bytes ?? filler);
        return OK;
      }
    }
  }

  return (command) => perform(command).catch((error) => ({ result: kindOf(error) ?? `${THREW} ${error}` }));
}
