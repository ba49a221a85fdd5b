import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { WebSocket, WebSocketServer } from 'ws';
import { PATH } from '../protocol/messages.ts';
import { Connection } from './connection.ts';
import type { Device } from './device.ts';

const REDIAL_MS = 10;
const MAX_REDIAL_MS = 1000;
/** The close code of a connection that ended with no closing handshake. */
const DROPPED = 1006;

/** Keeps the device connected to a server until the returned function is called. */
export function dialServer(device: Device, url: string): () => void {
  let socket: WebSocket;
  let timer: NodeJS.Timeout | undefined;
  let pause = REDIAL_MS;
  const dial = (): void => {
    socket = new WebSocket(url, { autoPong: !device.has('no-pong') });
    socket.on('open', () => {
      pause = REDIAL_MS;
      new Connection(socket, device);
    });
    // An error is followed by a close, which dials again.
    socket.on('error', () => {});
    socket.on('close', redial);
  };
  const redial = (code: number): void => {
    if (code === DROPPED && device.has('gone-after-drop')) return;
    timer = setTimeout(dial, pause);
    pause = Math.min(pause * 2, MAX_REDIAL_MS);
  };
  dial();
  return () => {
    clearTimeout(timer);
    socket.off('close', redial).terminate();
  };
}

/** Lets servers connect to the device. */
export async function awaitServers(device: Device, host: string, port: number): Promise<{ url: string; stop(): void }> {
  const server = new WebSocketServer({ host, port, path: PATH, autoPong: !device.has('no-pong') });
  const stop = (): void => {
    for (const socket of server.clients) socket.terminate();
    server.close();
  };
  server.on('connection', (socket) => {
    socket.on('error', () => {});
    socket.on('close', (code) => code === DROPPED && device.has('gone-after-drop') && stop());
    new Connection(socket, device);
  });
  await once(server, 'listening');
  return { url: `ws://${host}:${(server.address() as AddressInfo).port}${PATH}`, stop };
}
