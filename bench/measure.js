// What every benchmark shares: timing side by side, peers, and one way to print a figure.
import { spawn, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));
export const WIREPROOF = [process.execPath, join(ROOT, 'dist/wireproof.js')];
export const CACHE = process.env.WIREPROOF_BENCH_CACHE ?? join(tmpdir(), 'wireproof-bench-peers');

/** A folder that is removed when the benchmark ends. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'wireproof-bench-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Installs npm packages, given as name@version, once. Gives their node_modules folder. */
export function npmPeer(...packages) {
  const folder = join(CACHE, packages.join('+').replace(/[^\w.+-]/g, '_'));
  if (!existsSync(join(folder, 'installed'))) {
    mkdirSync(folder, { recursive: true });
    const install = spawnSync('npm', ['install', '--prefix', folder, '--silent', ...packages], { stdio: 'inherit' });
    if (install.status !== 0) throw new Error(`Cannot install ${packages.join(' ')}.`);
    writeFileSync(join(folder, 'installed'), '');
  }
  return join(folder, 'node_modules');
}

/** Installs a conda-forge package, given as name=version, once. Gives its bin folder. */
export function condaPeer(spec) {
  const folder = join(CACHE, spec.replace(/\W/g, '_'));
  if (!existsSync(join(folder, 'bin'))) {
    const install = spawnSync('micromamba', ['create', '-y', '-q', '-p', folder, '-c', 'conda-forge', spec]);
    if (install.status !== 0) throw new Error(`Cannot install ${spec}: this needs micromamba.`);
  }
  return join(folder, 'bin');
}

/** Runs a command to its end. An exit status outside `accept` is an error, so that a crash is never a fast time. */
export function timeCommand([program, ...args], { accept = [0], input, ...options } = {}) {
  return new Promise((resolve, reject) => {
    const began = performance.now();
    const child = spawn(program, args, options);
    let output = '';
    for (const stream of [child.stdout, child.stderr])
      stream.on('data', (data) => (output = (output + data).slice(-100_000)));
    child.stdin.on('error', () => {}).end(input);
    child.on('error', reject).on('close', (status) => {
      if (accept.includes(status)) resolve({ ms: performance.now() - began, output });
      else reject(new Error(`${program} ${args.join(' ')} exited with ${status}:\n${output.slice(-2000)}`));
    });
  });
}

/** Like `timeCommand`, for a Node program, and also gives its peak memory. */
export async function timeAndMemory([node, ...args], options) {
  const file = join(scratch(), 'peak');
  const probe = `import{writeFileSync as w}from'node:fs';process.on('exit',()=>w(${JSON.stringify(file)},''+process.resourceUsage().maxRSS))`;
  const result = await timeCommand([node, '--import', `data:text/javascript,${probe}`, ...args], options);
  return { ...result, megabytes: Number(readFileSync(file, 'utf8')) / 1024 };
}

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** Median milliseconds of each contender, a command or an async function. They take turns, after one warm-up. */
export async function sideBySide(contenders, rounds = 5) {
  const times = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round <= rounds; round++) {
    for (const [name, work] of Object.entries(contenders)) {
      const began = performance.now();
      await (Array.isArray(work) ? timeCommand(work) : work());
      if (round > 0) times[name].push(performance.now() - began);
    }
  }
  return Object.fromEntries(Object.entries(times).map(([name, values]) => [name, median(values)]));
}

/** Prints a figure beside its target, given as `atMost` or `atLeast`. */
export function figure(name, value, { unit = '', atMost, atLeast, detail = '' } = {}) {
  const met = (atMost === undefined || value <= atMost) && (atLeast === undefined || value >= atLeast);
  const bound = atMost === undefined ? `at least ${atLeast}` : `at most ${atMost}`;
  const target = (atMost ?? atLeast) === undefined ? '' : `${met ? 'meets' : 'MISSES'} ${bound}${unit}`;
  console.log(
    `  ${name.padEnd(62)} ${`${Number(value.toPrecision(3))}${unit}`.padStart(10)}  ${target}  ${detail}`.trimEnd(),
  );
}
