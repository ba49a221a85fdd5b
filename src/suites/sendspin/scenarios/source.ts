import type { Scenario, Scope } from 'wireproof';
import { openDecoder } from '../media/audio.ts';
import type { AudioFormat } from '../media/types.ts';
import type { Inbound } from '../protocol/codec.ts';
import { ID, TIMED_HEADER_BYTES } from '../protocol/framing.ts';
import { fieldsOf, rolesIn } from '../protocol/messages.ts';
import { acquaint, Stage } from './access.ts';
import type { Client } from './client.ts';
import { question } from './questions.ts';
import type { Session } from './session.ts';
import { NotApplicable, scenario, trial } from './trial.ts';

const CHUNKS_WANTED = 3;

const isChunk = ({ type, bytes }: Inbound): boolean => type === 'binary' && bytes[0] === ID.sourceAudio;

/** The size of a PCM chunk says all about it. A FLAC chunk has to be decoded while its bytes are still at hand. */
async function decodeFlac(scope: Scope, messages: Inbound[]): Promise<void> {
  let decoder: Awaited<ReturnType<typeof openDecoder>>;
  let rate = 0;
  for (const message of messages) {
    if (message.type === 'client-stream/start') {
      const source = fieldsOf(message.payload.source);
      rate = Number(source.sample_rate);
      const header = Buffer.from(String(source.codec_header), 'base64');
      decoder = source.codec === 'flac' ? await openDecoder(source as unknown as AudioFormat, header) : undefined;
    } else if (decoder && message.bytes.length > TIMED_HEADER_BYTES) {
      const decoded = decoder.decode(message.bytes.subarray(TIMED_HEADER_BYTES));
      scope.observe('flac-chunk', 'fault' in decoded ? decoded : { ms: (decoded.samples * 1000) / rate });
    }
  }
}

/** Has the source stream a few chunks. False if it opens no stream. */
async function capture(client: Client): Promise<boolean> {
  const messages = client.collect((message) => message.type === 'client-stream/start' || isChunk(message));
  await trial(client.scope, 'source-start', {}, async () => {
    client.send('server/command', { source: { command: 'start' } });
    if (!(await client.until('client-stream/start', () => messages.length > 0, client.within('answer')))) return;
    // An input with no signal may have nothing to send.
    await client.until('source audio', () => messages.length > CHUNKS_WANTED, {
      timeoutMs: Math.min(2000, client.scope.timeoutMs),
    });
  });
  await decodeFlac(client.scope, messages.slice());
  return messages.some(({ type }) => type === 'client-stream/start') && client.isOpen;
}

async function expectEnd(client: Client, name: string, stop: () => void): Promise<boolean> {
  const ends = client.collect(({ type }) => type === 'client-stream/end');
  return trial(client.scope, name, {}, async () => {
    stop();
    return (await client.until('client-stream/end', () => ends.length > 0, client.within('answer'))) && client.probe();
  });
}

async function source(session: Session, scope: Scope): Promise<void> {
  await acquaint(session, scope);
  if (!rolesIn(session.hello?.supported_roles).includes('source'))
    throw new NotApplicable('The client does not offer source@v1.');
  // The specification wants a source approved by name. Somebody who launches the client for this run has done so.
  if (!(await scope.prompter.confirm({ ...question('capture'), unattended: Boolean(session.reach.relaunch) }))) {
    scope.skip('Nobody agreed to let the client capture audio.');
  }
  const stage = new Stage(session, scope, 'source');
  const first = await stage.client();
  if (!(await capture(first))) return;
  if (!(await expectEnd(first, 'source-stop', () => first.send('server/command', { source: { command: 'stop' } }))))
    stage.leave();
  const second = await stage.client();
  if (!(await capture(second))) return;
  const others = second.roles.filter((role) => role !== 'source');
  await expectEnd(second, 'source-removal', () => second.activate(['playback'], others));
}

export function sourceScenario(session: Session): Scenario {
  return scenario('roles/source', 'The source role', (scope) => source(session, scope));
}
