import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { readCapsule, readCapsuleFromEnvironment, writeCapsule } from '../../src/host/index.ts';

let runtime = '';
beforeEach(() => {
  runtime = fs.mkdtempSync(join(tmpdir(), 'wireproof-test-'));
  vi.stubEnv('XDG_RUNTIME_DIR', runtime);
});
afterEach(() => {
  vi.unstubAllEnvs();
  fs.rmSync(runtime, { recursive: true });
});

const mode = (path) => fs.statSync(path).mode & 0o777;

test('a capsule is private and can be read once, through a variable that does not outlive it', () => {
  const { path } = writeCapsule('test-', { state: 'é' });
  expect([mode(path), mode(dirname(path))]).toEqual([0o600, 0o700]);
  vi.stubEnv('CAPSULE', path);
  expect(readCapsuleFromEnvironment('CAPSULE', 100)).toEqual({ state: 'é' });
  expect(readCapsuleFromEnvironment('CAPSULE', 100)).toBeUndefined();
  expect(() => readCapsule(path, 100)).toThrow('ENOENT');
});

test('the writer discards an unused capsule', () => {
  const capsule = writeCapsule('test-', {});
  capsule.discard();
  expect(fs.existsSync(capsule.path)).toBe(false);
});

test.each(['', '../escape', 'é', 'a'.repeat(65)])('the prefix "%s" is refused', (prefix) => {
  expect(() => writeCapsule(prefix, {})).toThrow('prefix');
});

test.each([
  ['too large', '{"large":"payload"}', 'limit is 10'],
  ['cut short', '{"secret":', 'not JSON'],
  ['not UTF-8', Buffer.from([0x22, 0xff, 0x22]), 'not JSON'],
])('a capsule that is %s is refused and still consumed', (_, content, message) => {
  const { path } = writeCapsule('test-', {});
  fs.writeFileSync(path, content);
  expect(() => readCapsule(path, 10)).toThrow(message);
  expect(fs.existsSync(path)).toBe(false);
});

test('a link, a pipe and a file that others can read are refused and left alone', () => {
  const { path } = writeCapsule('test-', {});
  const [link, pipe] = [join(runtime, 'link'), join(runtime, 'pipe')];
  fs.symlinkSync(path, link);
  expect(() => readCapsule(link, 10)).toThrow('ELOOP');
  execFileSync('mkfifo', ['-m', '600', pipe]);
  expect(() => readCapsule(pipe, 10)).toThrow('not a private regular file');
  fs.chmodSync(path, 0o640);
  expect(() => readCapsule(path, 10)).toThrow('not a private regular file');
  expect([link, pipe, path].map((file) => fs.existsSync(file))).toEqual([true, true, true]);
});

test('a folder that is a link is refused', () => {
  fs.symlinkSync(runtime, join(runtime, 'wireproof-capsules'));
  expect(() => writeCapsule('test-', {})).toThrow('not a real folder');
});

test('each write prunes files over an hour old and beyond the newest 128', () => {
  const folder = dirname(writeCapsule('test-', {}).path);
  const add = (name, secondsAgo) => {
    fs.writeFileSync(join(folder, name), '');
    fs.utimesSync(join(folder, name), 0, Date.now() / 1000 - secondsAgo);
  };
  add('old', 3700);
  writeCapsule('test-', {});
  expect(fs.readdirSync(folder)).toHaveLength(2);
  for (let age = 1; age <= 130; age++) add(`file-${age}`, 600 + age);
  writeCapsule('test-', {});
  expect(fs.readdirSync(folder)).toHaveLength(129);
  expect([126, 127].map((age) => fs.existsSync(join(folder, `file-${age}`)))).toEqual([true, false]);
});
