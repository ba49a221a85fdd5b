import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Bends } from './defect.ts';
import { asText, bentStream, type Listener, StartOver, type Transport } from './transport.ts';

export function stdioTransport(command: string, bends: Bends, listener: Listener): Transport {
  const server = spawn(command);
  const exited = once(server, 'close');
  void exited.then(() =>
    bends.habits?.noticesExit === false ? process.stdin.resume() : listener.lost(new StartOver('the server exited')),
  );
  server.stdin.on('error', () => {});
  server.stderr.on('data', () => bends.habits?.stopsOnStderr && process.exit(1));
  createInterface({ input: bentStream(server.stdout, bends) }).on('line', (line) => listener.message(JSON.parse(line)));
  return {
    name: 'stdio',
    send: async (message) => void server.stdin.write(`${asText(message)}\n`),
    async close() {
      if (bends.habits?.kills) server.kill();
      else server.stdin.end();
      await exited;
    },
  };
}
