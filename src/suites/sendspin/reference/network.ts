import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocket, WebSocketServer } from 'ws';
import { PATH } from '../protocol/messages.ts';
import { Connection } from './connection.ts';
import type { Device } from './device.ts';

const REDIAL_MS = 10;
const MAX_REDIAL_MS = 1000;
/** The close code of a connection that ended with no closing handshake. */
const DROPPED = 1006;

/** Connects the device to a server, and gives the close code when that connection is over. */
export function dialServer(device: Device, url: string): Promise<number> {
  const socket = new WebSocket(url, { autoPong: !device.has('no-pong') });
  // An error is followed by a close.
  socket.on('error', () => {}).on('open', () => new Connection(socket, device));
  return new Promise((resolve) => socket.on('close', resolve));
}

export async function stayConnected(device: Device, url: string): Promise<void> {
  for (let pause = REDIAL_MS; ; ) {
    const dropped = (await dialServer(device, url)) === DROPPED;
    if (dropped && device.has('gone-after-drop')) return;
    pause = dropped ? Math.min(2 * pause, MAX_REDIAL_MS) : REDIAL_MS;
    await sleep(pause);
  }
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
