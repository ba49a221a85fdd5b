import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { idsWith, wireproof } from '../support/command.ts';
import { Hosted } from './support/hosted.ts';

const flags = ['--record', 'traffic'];
const fileOf = (host) => join(host.folder, 'traffic/protocol.log.jsonl');

async function judge(host) {
  await host.leave();
  return wireproof(['judge', join(host.folder, 'traffic')]);
}

test('nothing is recorded unless asked', async () => {
  const host = await Hosted.legacy();
  await host.leave();
  expect(readdirSync(host.folder).sort()).toEqual(['ledger.jsonl', 'pid', 'setup.json']);
});

test.each(['legacy', 'modern'])(
  'a sound %s session is one private recording with no fault, whatever the host went through',
  async (era) => {
    const host = await Hosted[era]({
      flags,
      setup: {
        tools: [{ name: 'login', inputSchema: { type: 'object', properties: { password: { type: 'string' } } } }],
      },
      env: { API_TOKEN: 'hunter2hunter2' },
    });
    await host.call('write', {
      note: 'my hunter2hunter2',
      login: { password: 'correct horse' },
      api_key: 'zq7',
      body: '{"token": "tok-in-text"}',
      die: true,
    });
    await host.call('read', { key: 'k', quoted: 'it was correct horse', once: 'die-after' });
    await host.reload();
    await host.replace();
    await host.worker();
    const { status, report } = await judge(host);
    expect([status, idsWith(report, 'FAIL', 'TOOL_ERROR')]).toEqual([0, []]);
    expect(idsWith(report, 'PASS')).toContain('mcp.tools.call-shape');
    expect(statSync(fileOf(host)).mode & 0o777).toBe(0o600);
    expect(readFileSync(fileOf(host), 'utf8')).not.toMatch(/hunter2|correct horse|zq7|tok-in-text/);
  },
);

test('each side is judged on what it wrote, though the host kept it from the other', async () => {
  const host = await Hosted.legacy({ flags });
  await host.call('write', { print: 'banner\n' });
  host.write('{"jsonrpc":"1.0","id":"old","method":"ping"}\n');
  await host.response('old');
  const { report } = await judge(host);
  const failures = report.checks
    .filter(({ verdict }) => verdict === 'FAIL')
    .map(({ id, findings }) => [id, findings[0].scenario]);
  expect(failures).toEqual([
    ['mcp.jsonrpc.version', 'client'],
    ['mcp.stdio.only-messages', 'server/1'],
  ]);
});

test('deleting the recording does not cost the session', async () => {
  const host = await Hosted.legacy({ flags });
  rmSync(join(host.folder, 'traffic'), { recursive: true });
  await host.replace();
  expect(await host.worker()).toBeGreaterThan(0);
});

test('a recording stops at its bound while the session goes on, and an earlier one is kept', async () => {
  const host = await Hosted.legacy({
    flags: [...flags, '--record-limit', '1'],
    files: { 'traffic/protocol.log.jsonl': 'earlier' },
  });
  for (let calls = 0; calls < 4; calls++) expect((await host.call('read', { size: 200_000 })).result).toBeDefined();
  await host.leave();
  const file = join(host.folder, 'traffic/protocol.log.2.jsonl');
  expect([readFileSync(fileOf(host), 'utf8'), existsSync(file)]).toEqual(['earlier', true]);
  expect(statSync(file).size).toBeLessThanOrEqual(2 ** 20);
  expect(idsWith((await wireproof(['judge', file])).report, 'FAIL', 'TOOL_ERROR')).toEqual(['TOOL-LIMIT']);
});
