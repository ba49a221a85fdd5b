import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { unescapeText } from '../protocol/names.ts';
import {
  COMPRESSED,
  compress,
  loginCard,
  readMessage,
  type SyncCard,
  sharedSecret,
  writeCards,
} from '../protocol/sync.ts';
import { has } from './defects.ts';
import { fileCard } from './server.ts';
import { emptyStore, phantoms, receive, type Store } from './store.ts';

export type Login = { user: string; password: string };

// Without a version, a fossil server will not send artifacts that have SHA3 names.
const VERSION: SyncCard = { tokens: ['pragma', 'client-version', '22100'] };

async function exchange(store: Store, url: string, cards: SyncCard[], login?: Login): Promise<SyncCard[]> {
  let text = writeCards([VERSION, ...cards]);
  if (login) {
    const { user, password } = login;
    const secret = has('signs-with-password') ? password : sharedSecret(store.projectCode, user, password);
    text = Buffer.concat([writeCards([loginCard(user, secret, text)]), text]);
  }
  const body = compress(text);
  const headers = { 'Content-Type': COMPRESSED, 'Content-Length': body.length };
  const sent = request(url, { method: 'POST', headers, agent: false }).end(body);
  const [response] = (await once(sent, 'response')) as [IncomingMessage];
  const reply = readMessage(response.headers['content-type'], await buffer(response));
  if (reply.fault) throw new Error(reply.fault);
  for (const received of reply.cards) {
    const [operator, message = ''] = received.tokens;
    if (operator === 'error' && !has('ignores-error-cards')) throw new Error(unescapeText(message));
    receive(store, received);
  }
  return reply.cards;
}

const argumentsOf = (cards: SyncCard[], operator: string): string[][] =>
  cards.filter(({ tokens }) => tokens[0] === operator).map(({ tokens }) => tokens.slice(1));

export async function clone(url: string): Promise<Store> {
  const store = emptyStore('');
  let sequence = '1';
  do {
    const reply = await exchange(store, url, [{ tokens: ['clone', '3', sequence] }]);
    store.projectCode = argumentsOf(reply, 'push')[0]?.[1] ?? store.projectCode;
    sequence = argumentsOf(reply, 'clone_seqno')[0]?.[0] ?? '0';
  } while (sequence !== '0' && !has('clones-once'));
  return store;
}

/** Goes on while each round changes what there is to ask for. */
export async function pull(store: Store, url: string): Promise<void> {
  let wanted: string[] = [];
  let asked: string[];
  do {
    asked = wanted;
    const gimmes = asked.map((name) => ({ tokens: ['gimme', name] }));
    await exchange(store, url, [{ tokens: ['pull', store.projectCode, store.projectCode] }, ...gimmes]);
    wanted = phantoms(store);
  } while (wanted.length > 0 && wanted.join() !== asked.join() && !has('pulls-once'));
}

export async function push(store: Store, url: string, login?: Login): Promise<void> {
  const offer = [...store.artifacts.keys()].map((name) => ({ tokens: ['igot', name] }));
  let files: SyncCard[] = [];
  do {
    const intent = { tokens: ['push', store.projectCode, store.projectCode] };
    const reply = await exchange(store, url, [intent, ...files, ...offer], login);
    files = argumentsOf(reply, 'gimme').flatMap(([name = '']) => fileCard(store, name));
  } while (files.length > 0 && !has('pushes-no-files'));
}
