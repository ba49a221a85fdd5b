import { spawn } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll } from 'vitest';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const WIREPROOF = [process.execPath, join(ROOT, 'dist/wireproof.js')];
/** Outside test vectors. Tests that need them skip when this is undefined. */
export const VECTORS = process.env.WIREPROOF_VECTORS;

const folders = [];
afterAll(() => {
  for (const folder of folders.splice(0)) rmSync(folder, { recursive: true, force: true });
});

/** A new folder, removed when the test file ends. */
export function scratch() {
  folders.push(realpathSync(mkdtempSync(join(tmpdir(), 'wp-test-'))));
  return folders.at(-1);
}

/** Starts a program. `done` gives its status and output, and `printed(text)` waits for some of that output. */
export function start([program, ...args], { env, input, ...options } = {}) {
  const child = spawn(program, args, { ...options, env: { ...process.env, ...env } });
  const seen = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (seen[name] += text));
  child.stdin.on('error', () => {}).end(input);
  const done = new Promise((resolve, reject) => {
    child.on('error', reject).on('close', (status, signal) => resolve({ status, signal, ...seen }));
  });
  const printed = (text) => until(() => (seen.stdout + seen.stderr).match(text));
  return { child, done, printed };
}

/** Starts the built command in a folder of its own. `done` also gives the run's folder and its report. */
export function startWireproof(args, { cwd = scratch(), node = [], ...options } = {}) {
  const before = new Set(readdirSync(cwd));
  const running = start([WIREPROOF[0], ...node, WIREPROOF[1], ...args], { cwd, ...options });
  const done = running.done.then((result) => {
    const named = args.includes('--output-dir') && args[args.indexOf('--output-dir') + 1];
    const made = named || readdirSync(cwd).find((name) => name.startsWith('wireproof-') && !before.has(name));
    const dir = made && (made.startsWith('/') ? made : join(cwd, made));
    const hasReport = dir && existsSync(join(dir, 'report.json'));
    return {
      ...result,
      cwd,
      dir,
      report: hasReport ? JSON.parse(readFileSync(join(dir, 'report.json'), 'utf8')) : undefined,
    };
  });
  return { ...running, done };
}

export const wireproof = (args, options) => startWireproof(args, options).done;

/** All that a run printed and wrote, to search for secrets. */
export function everythingFrom({ stdout = '', stderr = '', dir }) {
  return [stdout, stderr, ...(dir ? readdirSync(dir) : []).map((name) => readFileSync(join(dir, name), 'utf8'))].join(
    '\n',
  );
}

export const verdicts = (report) => Object.fromEntries(report.checks.map(({ id, verdict }) => [id, verdict]));

export const idsWith = (report, ...wanted) =>
  report.checks.filter(({ verdict }) => wanted.includes(verdict)).map(({ id }) => id);

export async function until(condition) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; ) {
    const result = await condition();
    if (result) return result;
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
  throw new Error(`Still not true after a minute: ${condition}`);
}

/** A zombie counts as gone: in a container nothing may be there to reap it. */
export function isAlive(pid) {
  try {
    process.kill(pid, 0);
    return !existsSync('/proc/self') || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

export function freePort() {
  return new Promise((resolve) => {
    const server = createServer().listen(0, '127.0.0.1', () => {
      const { port } = server.address();
      server.close(() => resolve(port));
    });
  });
}
