// A 2025-06-18 server with one page of no tools. With the argument `noisy` it prints a secret on stdout.
import { createInterface } from 'node:readline';

const RESULTS = {
  initialize: {
    protocolVersion: '2025-06-18',
    capabilities: { tools: {} },
    serverInfo: { name: 'tiny', version: '1' },
  },
  ping: {},
  'tools/list': { tools: [] },
};

if (process.argv[2] === 'noisy') console.log(`Started with ${process.env.API_TOKEN}`);
createInterface({ input: process.stdin }).on('line', (line) => {
  try {
    const { id, method } = JSON.parse(line);
    const error = { code: method === 'tools/call' ? -32602 : -32601, message: 'Not here' };
    const answer = RESULTS[method] ? { result: RESULTS[method] } : { error };
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
  } catch {}
});
