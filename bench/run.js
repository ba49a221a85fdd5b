// Runs the benchmarks named on the command line, or all of them, one after another.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { join } from 'node:path';
import { ROOT } from './measure.js';

const all = readdirSync(join(ROOT, 'bench'))
  .filter((file) => file.endsWith('.js') && !['run.js', 'measure.js'].includes(file))
  .map((file) => file.slice(0, -3));
const chosen = process.argv.slice(2);

console.log(`Node ${process.version}, ${availableParallelism()} cores, ${cpus()[0]?.model}`);
for (const name of chosen.length > 0 ? chosen : all) {
  console.log(`\n${name}`);
  if (!all.includes(name)) console.error(`  There is no such benchmark. Choose from: ${all.join(', ')}`);
  const ran =
    all.includes(name) && spawnSync(process.execPath, [join(ROOT, 'bench', `${name}.js`)], { stdio: 'inherit' });
  if (ran.status !== 0) process.exitCode = 1;
}
