import { beforeAll, describe, expect, test } from 'vitest';
import { bundledProgram, runSuite } from 'wireproof';
import { clientChecks } from '../../src/suites/mcp/checks/client/index.ts';
import { mcpSuite } from '../../src/suites/mcp/index.ts';
import { NEWEST } from '../../src/suites/mcp/protocol/revisions.ts';
import { clientDefects } from '../../src/suites/mcp/reference/client/defects.ts';
import { clientScenarios } from '../../src/suites/mcp/scenarios/client/scenarios.ts';
import { idsWith } from '../support/command.ts';

const PLACEHOLDERS = { http: '{url}', stdio: '{command}' };
/** These show only when a wait runs out. */
const SILENT = /waits-on-probe|outlives-server|awaits-notification|ignores-ping/;

/** Leaves out the two starts that find out the client's eras, which would be most of this file's cost. */
function judgeInOneScenario(name, { transport = 'http', scenario }) {
  const client = { command: [...bundledProgram('mcp-client'), PLACEHOLDERS[transport], name], transport, paceMs: 500 };
  const plan = () => ({ scenarios: clientScenarios(client, NEWEST) });
  const prepare = () => ({ subject: { name }, settings: { subject: 'client' }, plan });
  return runSuite({ ...mcpSuite, prepare }, { only: [scenario], timeout: SILENT.test(name) ? 6 : 30, seed: 1 });
}

describe('the reference client', () => {
  let reports = [];
  beforeAll(async () => {
    const command = (placeholder) => [...bundledProgram('mcp-client'), placeholder];
    const judge = (placeholder) => runSuite(mcpSuite, { client: true, command: command(placeholder), timeout: 30 });
    reports = await Promise.all(Object.values(PLACEHOLDERS).map(judge));
  });

  test('has no finding on either transport', () => {
    for (const report of reports) {
      expect(report.checks.flatMap(({ id, findings }) => findings.map(({ message }) => `${id}: ${message}`))).toEqual(
        [],
      );
      expect(report).toMatchObject({ exitCode: 0, subject: { revisions: ['2026-07-28', '2025-11-25'] } });
      expect(report.notes.join('\n')).toMatch(/decided \d\d of the \d+ for a client in 2026-07-28/);
    }
  });

  test('passes every check of clients, given the capabilities that the check is about', async () => {
    const others = [
      ['without-features', 'client/legacy/undeclared'],
      ['with-links', 'client/legacy/requests'],
      ['with-links', 'client/legacy/undeclared'],
    ];
    const more = await Promise.all(others.map(([name, scenario]) => judgeInOneScenario(name, { scenario })));
    const passed = [...reports, ...more].flatMap((report) => idsWith(report, 'PASS'));
    expect(clientChecks.map(({ id }) => id).filter((id) => !passed.includes(id))).toEqual([]);
  });

  test('has a defect for every check of clients', () => {
    const shown = [...clientDefects.values()].map(({ check }) => check);
    expect(clientChecks.map(({ id }) => id).filter((id) => !shown.includes(id))).toEqual([]);
  });
});

test.concurrent.for([...clientDefects])('%s is caught by its check, and fails no other', async ([name, defect]) => {
  const report = await judgeInOneScenario(name, defect);
  expect(idsWith(report, 'FAIL', 'WARN', 'TOOL_ERROR')).toEqual([defect.check]);
});
