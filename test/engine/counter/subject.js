// A counter that speaks JSON lines. Its first argument names a way to misbehave.
import { spawn } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const [habit, detail = ''] = process.argv.slice(2);
const say = (text) => process.stdout.write(text);
const stay = () => setInterval(() => {}, 1000);
const flood = (text) => {
  while (say(text));
  process.stdout.once('drain', () => flood(text));
};

if (process.env.PID_FILE) {
  const grandchild = spawn('sleep', ['600'], { stdio: 'inherit' });
  appendFileSync(process.env.PID_FILE, `${process.pid}\n${grandchild.pid}\n`);
}
const habits = {
  crash() {
    console.error(`cannot open the database ${process.env.DB_PASSWORD ?? ''}`);
    process.exit(3);
  },
  banner: () => say(`${detail}\n`),
  flood: () => flood('{"note":1}\n'.repeat(1000)),
  'junk-flood': () => flood('junk\n'.repeat(1000)),
  'endless-line': () => flood('x'.repeat(65_536)),
  deep: () => say(`${'['.repeat(200_000)}${']'.repeat(200_000)}\n`),
  stubborn: () => process.on('SIGTERM', () => {}) && stay(),
  leak() {
    const secret = process.env.API_TOKEN;
    say(`${JSON.stringify({ note: secret, [secret]: encodeURIComponent(secret), b64: btoa(`user:${secret}`) })}\n`);
    say(`${'.'.repeat(1990)}${secret}\n`);
    process.stderr.write(secret.slice(0, 7));
    setTimeout(() => process.stderr.write(`${secret.slice(7)}\n`), 20);
  },
};
habits[habit]?.();

let count = 0;
let resets = 0;
for await (const line of createInterface(process.stdin)) {
  if (['silent', 'stubborn', 'endless-line', 'flood', 'junk-flood'].includes(habit)) continue;
  const { op, n } = JSON.parse(line);
  if (op === 'add') count += n;
  if (op === 'reset' && (habit !== 'second-reset' || ++resets < 2)) count = 0;
  say(`${JSON.stringify({ count: habit === 'text' ? detail : count })}\n`);
}
