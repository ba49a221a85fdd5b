// A server of both eras on the official SDK. It has a second tool once the file that it is given exists.
import { existsSync } from 'node:fs';
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';

const names = existsSync(process.argv[2]) ? ['pid', 'added'] : ['pid'];

serveStdio(() => {
  const server = new McpServer({ name: 'sdk', version: '1' });
  for (const name of names) {
    server.registerTool(name, { annotations: { readOnlyHint: true } }, () => ({
      content: [{ type: 'text', text: `${process.pid}` }],
    }));
  }
  return server;
});
