// The applications on top of the reference server and client. Each runs until its stream ends.
import type { Link } from 'wireproof';
import { readLines, writeLine } from '../protocol/control-lines.ts';
import { type ArkSender, kindOf } from '../protocol/endpoint.ts';
import { type Answer, type Command, performOn } from '../protocol/inside.ts';
import { envelope, envelopeId, FIELD, tagOf } from '../protocol/messages.ts';
import { ReferenceClient, type ReferenceClientOptions } from './client.ts';
import { streamOver } from './frame-stream.ts';
import { ReferenceServer, type ReferenceServerOptions } from './server.ts';

/** `echo` sends each 8-byte message back. Otherwise each request in an envelope gets an empty answer or error. */
type Application = { echo: boolean };

function answerTo(message: Uint8Array, { echo }: Application, field: number): Uint8Array | undefined {
  if (echo) return tagOf(message) === undefined ? undefined : message;
  const id = envelopeId(message);
  return id ? envelope(id, field) : undefined;
}

export async function serve(link: Link, options: ReferenceServerOptions & Application): Promise<void> {
  const stream = streamOver(link);
  const server = new ReferenceServer(stream, options);
  let sender: ArkSender | undefined;
  while (!stream.ended) {
    try {
      const event = await server.recv();
      if (event.type === 'Connected') sender = event.sender;
      const answer = event.type === 'Message' && answerTo(event.message, options, FIELD.deviceInfo);
      if (answer) await sender?.send(answer);
    } catch (error) {
      if (!kindOf(error)) throw error;
    }
  }
  link.close();
}

export function serveControlChannel(link: Link, options: ReferenceServerOptions): void {
  let answer = (_: Answer): void => {};
  const perform = performOn(
    (stream) => new ReferenceServer(stream, options),
    (call) =>
      new Promise((resolve) => {
        answer = resolve;
        writeLine(link, call);
      }),
  );
  readLines(link, {
    line: (message) =>
      'do' in message ? void perform(message as Command).then((result) => writeLine(link, result)) : answer(message),
    unreadable: () => link.close(),
    closed: () => link.close(),
  });
}

/** Connects again after every failure. */
export async function host(link: Link, options: ReferenceClientOptions & Application): Promise<void> {
  const stream = streamOver(link);
  const client = new ReferenceClient(stream, options);
  while (!stream.ended) {
    try {
      await client.connect();
      for (;;) {
        const answer = answerTo(await client.recv(), options, FIELD.error);
        if (answer) await client.send(answer);
      }
    } catch (error) {
      if (!kindOf(error)) throw error;
    }
  }
  link.close();
}
