// A one-tool server on the official SDK 2, which serves both eras over HTTP.
import { createServer } from 'node:http';
import { Readable } from 'node:stream';
import {
  createMcpHandler,
  localhostAllowedOrigins,
  McpServer,
  originValidationResponse,
} from '@modelcontextprotocol/server';

const handler = createMcpHandler(() => {
  const server = new McpServer({ name: 'one-tool', version: '1.0.0' });
  const annotations = { readOnlyHint: true, openWorldHint: false };
  server.registerTool('greet', { description: 'Says hello.', annotations }, () => ({
    content: [{ type: 'text', text: 'hello' }],
  }));
  return server;
});

createServer(async (incoming, outgoing) => {
  const { method, headers, url } = incoming;
  const hangUp = new AbortController();
  const body = method === 'POST' ? Readable.toWeb(incoming) : undefined;
  const request = new Request(`http://${headers.host}${url}`, {
    method,
    headers,
    body,
    duplex: 'half',
    signal: hangUp.signal,
  });
  outgoing.on('close', () => hangUp.abort());
  const response = originValidationResponse(request, localhostAllowedOrigins()) ?? (await handler.fetch(request));
  outgoing.writeHead(response.status, Object.fromEntries(response.headers)).flushHeaders();
  for await (const chunk of response.body ?? []) outgoing.write(chunk);
  outgoing.end();
}).listen(Number(process.env.PORT), '127.0.0.1', () => console.error('listening'));
