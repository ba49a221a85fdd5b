// Just enough of a Fossil implementation to exercise the suite. Usage: COMMAND ARGUMENT..., in the working folder.
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { type Algorithm, hash } from '../protocol/names.ts';
import { sharedSecret } from '../protocol/sync.ts';
import { applied, createDelta, rewrite } from './codec.ts';
import { has } from './defects.ts';
import { checkOut, commit, repack, tag } from './history.ts';
import { emptyStore, load, type Store, save } from './store.ts';

const [command, first = '', second = '', third = '', fourth] = process.argv.slice(2);

async function update(change: (store: Store) => unknown): Promise<undefined> {
  const store = load(first);
  await change(store);
  save(first, store);
}

async function run(): Promise<unknown> {
  switch (command) {
    case 'rewrite':
      return process.stdout.write(rewrite(readFileSync(first)));
    case 'name': {
      const name = hash(first as Algorithm, readFileSync(second));
      return console.log(first === 'sha1' && has('uppercase-sha1') ? name.toUpperCase() : name);
    }
    case 'create-delta':
      return process.stdout.write(createDelta(readFileSync(first), readFileSync(second)));
    case 'apply-delta':
      return process.stdout.write(applied(readFileSync(first), readFileSync(second)));
    case 'init':
      return save(first, emptyStore(randomBytes(20).toString('hex')));
    case 'commit':
      return update((store) => commit(store, second, third, fourth));
    case 'tag':
      return update((store) => tag(store, second, third));
    case 'checkout':
      return update((store) => checkOut(store, second));
    case 'read': {
      const content = load(first).artifacts.get(second);
      if (!content) throw new Error(`no artifact ${second}`);
      return process.stdout.write(content);
    }
    case 'repack':
      return update(repack);
    case 'shun':
      return update((store) => store.shunned.add(second));
    case 'add-user':
      return update((store) => store.secrets.set(second, sharedSecret(store.projectCode, second, third)));
    case 'serve':
      return (await import('./server.ts')).serve(first, load(first), Number(second));
    case 'clone':
      return save(first, await (await import('./client.ts')).clone(second));
    case 'pull':
      return update(async (store) => (await import('./client.ts')).pull(store, second));
    case 'push': {
      const login = fourth === undefined ? undefined : { user: third, password: fourth };
      return update(async (store) => (await import('./client.ts')).push(store, second, login));
    }
    default:
      throw new Error(`no command ${command}`);
  }
}

run().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
