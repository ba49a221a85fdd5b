import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { runSuite } from 'wireproof';
import respSuite from '../examples/resp/suite.js';
import { freePort, idsWith, ROOT, scratch, start, verdicts, wireproof } from './support/command.ts';

const SUITE = join(ROOT, 'examples/resp/suite.js');
let redis: ReturnType<typeof start>;
let url = '';

beforeAll(async () => {
  const port = await freePort();
  redis = start(['redis-server', '--port', `${port}`, '--bind', '127.0.0.1', '--save', ''], { cwd: scratch() });
  await redis.printed('Ready to accept');
  url = `tcp://127.0.0.1:${port}`;
});
afterAll(() => redis.child.kill());

test('the example suite is short enough to be the tutorial', () => {
  expect(readFileSync(SUITE, 'utf8').split('\n').length).toBeLessThan(150);
});

test('the real redis-server passes every check, live and offline', async () => {
  const run = await wireproof(['run', SUITE, '--connect', url]);
  expect(run.status).toBe(0);
  expect(run.report.summary).toMatchObject({ PASS: 4, FAIL: 0, 'N/A': 0 });
  const again = await wireproof(['judge', join(run.dir, 'protocol.log.jsonl'), '--suite', SUITE]);
  expect(verdicts(again.report)).toEqual(verdicts(run.report));
});

test.each([
  ['+OK\r\n', ['RESP-ECHO-001', 'RESP-ERROR-001', 'RESP-PING-001']],
  ['$2\r\nlonger\r\n', ['RESP-REPLY-001']],
])('a server that always says %j fails, through the library', async (reply, failing) => {
  const server = createServer((socket) => {
    socket.on('error', () => {}).on('data', (data) => socket.write(reply.repeat(`${data}`.split('*').length - 1)));
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const report = await runSuite(respSuite, { connect: `tcp://127.0.0.1:${server.address().port}` });
  server.close();
  expect(idsWith(report, 'FAIL')).toEqual(failing);
  expect(report.exitCode).toBe(1);
});
