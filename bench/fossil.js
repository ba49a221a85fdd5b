// What the Fossil suite adds to the programs that it runs.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { figure, median, scratch, timeCommand, WIREPROOF } from './measure.js';

const ROUNDS = 3;
const folder = scratch();

/** The whole run, start-up and reports included, and the recorded time of each command. A server counts until it listens. */
async function measure(args) {
  const { ms } = await timeCommand([...WIREPROOF, ...args, '--output-dir', folder], { accept: [0, 1] });
  const { summary } = JSON.parse(readFileSync(join(folder, 'report.json'), 'utf8'));
  if (summary.TOOL_ERROR > 0 || summary.FAIL > 1)
    throw new Error(`${args.join(' ')} went wrong: ${JSON.stringify(summary)}`);
  const events = readFileSync(join(folder, 'protocol.log.jsonl'), 'utf8').trimEnd().split('\n').map(JSON.parse);
  const commands = events.filter((event) => event.name === 'command').map(({ body }) => body.ms);
  return { ms, count: commands.length, childMs: commands.reduce((sum, each) => sum + each, 0) };
}

for (const args of [
  ['demo', 'fossil'],
  ['fossil', '--preset', 'fossil'],
]) {
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) {
    // Commands that share a core take longer, so both runs are held against the sum from the serial one.
    rounds.push({ serial: await measure([...args, '--jobs', '1']), parallel: await measure(args) });
  }
  const childMs = median(rounds.map(({ serial }) => serial.childMs));
  const detail = `${rounds[0].serial.count} commands, ${(childMs / 1000).toFixed(1)} s`;
  for (const [kind, flags] of [
    ['parallel', ''],
    ['serial', ' --jobs 1'],
  ]) {
    const ratio = median(rounds.map((round) => round[kind].ms / round.serial.childMs));
    figure(`${args.join(' ')}${flags}: run / summed commands`, ratio, { unit: 'x', atMost: 1.2, detail });
  }
}
