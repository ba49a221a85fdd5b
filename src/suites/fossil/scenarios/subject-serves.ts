import { HttpClient, readBody } from 'wireproof';
import { AWKWARD_FILES, files, logbook, noise } from '../fixtures/content.ts';
import { type Files, hash, namesOf } from '../protocol/names.ts';
import { COMPRESSED, carriedBy, compress, type SyncCard, writeCards } from '../protocol/sync.ts';
import { Halt } from './notes.ts';
import { type Script, type Trial, withLogin } from './trial.ts';
import type { Route } from './wire.ts';

export const SERVER = ['init', 'commit', 'serve'] as const;

const PUSHED = 'written behind a login\n';
const BYSTANDER = 'nothing is wrong with this file\n';
const version = (content: Buffer): Files => files({ 'logbook.txt': content, 'bystander.txt': BYSTANDER });

async function cloneAndCompare(trial: Trial, contents: Files): Promise<void> {
  const subject = await trial.subjectWith(contents);
  await trial.fossilChecksOut(await trial.serving(subject, ({ url }) => trial.fossilClones(url)), contents);
}

/**
 * Some implementations store new versions as deltas from old ones and some the reverse, so a first clone shows which
 * version of the file is a base.
 */
async function cloneWithShunnedBase(trial: Trial): Promise<void> {
  const editions = [0, 1, 2].map(logbook);
  const subject = await trial.subjectWith(...editions.map(version));
  if (trial.can('repack')) await subject.run('repack');
  const replied = await trial.serving(subject, async (route) => {
    await trial.notes.setUp(() => trial.fossilClones(route.url));
    return route.replied;
  });
  const editionOf = (name = ''): number => editions.findIndex((content) => namesOf(content).includes(name));
  const [delta] = replied
    .flatMap((card) => carriedBy(card) ?? [])
    .filter(({ name, base }) => editionOf(name) >= 0 && editionOf(base) >= 0)
    .sort((left, right) => editionOf(left.base) - editionOf(right.base));
  if (!delta?.base) return trial.notes.unproven('No version of the file was served as a delta from another one.');
  const { name: survivor, base: shunned } = delta;

  // The tip has to survive, so it moves on if it is the only base.
  const isTip = editionOf(shunned) === editions.length - 1;
  const tip = version(isTip ? Buffer.from('a fresh logbook\n') : logbook(editions.length - 1));
  if (isTip) await subject.commit('start afresh', tip);
  await subject.run('shun', { name: shunned });
  trial.notes.add('shun', { name: shunned, survivor });

  await trial.serving(subject, async ({ url }) => {
    const clone = await trial.fossilClones(url, [shunned]);
    await trial.fossilChecksOut(clone, tip);
    trial.notes.bytes(
      'the artifact whose base is shunned',
      logbook(editionOf(survivor)),
      await clone.artifact(survivor),
    );
    await clone.sync('pull', url, '--verily');
    await clone.verify([shunned]);
    const size = (await clone.artifact(shunned))?.length ?? 0;
    trial.notes.add('refusal', { what: "fossil's clone holds the shunned artifact", size });
  });
}

/** Sends cards as a client would, and gives those of the reply. */
async function ask(trial: Trial, route: Route, ...lines: string[][]): Promise<SyncCard[]> {
  const body = compress(writeCards([['pragma', 'client-version', '22100'], ...lines].map((tokens) => ({ tokens }))));
  const headers = { 'content-type': COMPRESSED, connection: 'close' };
  const before = route.replied.length;
  const { response } = new HttpClient(trial.scope).request({ method: 'POST', url: route.url, headers, body });
  const status = await trial.scope.wait(
    'the reply',
    response.then(async (head) => ('error' in head ? 0 : (await readBody(head)) && head.statusCode)),
  );
  if (status === undefined) {
    trial.notes.add('value', { what: "the server's answer", expected: 'a reply', actual: 'none in time' });
    throw new Halt();
  }
  return status >= 400 ? [{ tokens: ['error', `HTTP\\s${status}`] }] : route.replied.slice(before);
}

async function sendBadRequests(trial: Trial, route: Route): Promise<void> {
  await trial.notes.setUp(() => trial.fossilClones(route.url));
  const code = route.replied.find(({ tokens }) => tokens[0] === 'push')?.tokens[2] ?? '';
  const other = noise('another project', 20).toString('hex');
  const operators = async (...lines: string[][]): Promise<string[]> =>
    (await ask(trial, route, ...lines)).map(({ tokens }) => tokens[0] ?? '');
  if (!(await operators(['pull', other, code])).includes('igot')) {
    trial.notes.unproven('A well-formed pull got no igot card either, so a refusal shows nothing.');
  }
  route.deliberate = 'a pull for another project';
  trial.notes.add('part', { label: route.deliberate });
  const offered = (await operators(['pull', other, other])).filter((it) => ['igot', 'file', 'cfile'].includes(it));
  trial.notes.add('value', { what: 'the number of artifacts offered in reply', expected: 0, actual: offered.length });
  route.deliberate = 'a card that the protocol does not have';
  trial.notes.add('part', { label: route.deliberate });
  const actual = (await operators(['pull', other, code], ['ahoy'])).includes('error') ? 'an error' : 'no error';
  trial.notes.add('value', { what: "the server's answer", expected: 'an error', actual });
}

export const SERVER_SCRIPTS: Script[] = [
  {
    id: 'S5',
    title: "Fossil clones the subject's repacked repository",
    needs: [...SERVER, 'repack'],
    async run(trial) {
      const subject = await trial.subjectWith(version(logbook(0)), version(logbook(1)));
      await subject.run('repack');
      const clone = await trial.serving(subject, ({ url }) => trial.fossilClones(url));
      await trial.fossilChecksOut(clone, version(logbook(1)), 'trunk');
    },
  },
  {
    id: 'S9',
    title: 'Fossil clones a repository in which the base of a delta is shunned',
    needs: [...SERVER, 'shun'],
    run: cloneWithShunnedBase,
  },
  {
    id: 'FILES-OUT',
    title: 'Fossil checks out awkward files that the subject committed',
    needs: SERVER,
    run: (trial) => cloneAndCompare(trial, AWKWARD_FILES),
  },
  {
    id: 'SERVE-LARGE',
    title: 'Fossil clones artifacts that are larger than a round',
    needs: SERVER,
    run: (trial) =>
      cloneAndCompare(trial, files({ 'a.bin': noise('a', 1_200_000), 'b.bin': noise('b', 1_100_000), 'c.txt': 'c\n' })),
  },
  {
    id: 'SERVE-PULL',
    title: 'Fossil pulls a later check-in from the subject',
    needs: SERVER,
    async run(trial) {
      const subject = await trial.subjectWith(version(logbook(0)));
      const clone = await trial.serving(subject, ({ url }) => trial.fossilClones(url));
      await subject.commit('version 2', version(logbook(1)));
      await trial.serving(subject, ({ url }) => clone.sync('pull', url));
      await clone.verify();
      await trial.fossilChecksOut(clone, version(logbook(1)));
    },
  },
  {
    id: 'SERVE-LOGIN',
    title: 'Fossil pushes to the subject with no password, a wrong one and the right one',
    needs: [...SERVER, 'add-user'],
    async run(trial) {
      const [user, password] = ['ada', trial.newPassword()];
      const subject = await trial.subjectWith(version(logbook(0)));
      await subject.run('add-user', { user, password });
      await trial.serving(subject, async ({ url }) => {
        const author = await trial.notes.setUp(() => trial.fossilClones(url));
        const added = files({ 'pushed.txt': PUSHED });
        await author.commit('version 2', added);
        const pushedBytes = async (): Promise<number> =>
          (await (await trial.fossilClones(url)).artifact(hash('sha3-256', PUSHED)))?.length ?? 0;
        await author.sync('push', url);
        if ((await pushedBytes()) > 0) trial.notes.unproven('The subject lets anyone push, so a login shows nothing.');
        const fossilSaid = await author.sync('push', withLogin(url, user, trial.newPassword()));
        const what = 'the subject kept a file pushed with a wrong password';
        trial.notes.add('refusal', { what, size: await pushedBytes(), fossilSaid });
        await author.sync('push', withLogin(url, user, password));
        await trial.fossilChecksOut(await trial.fossilClones(url), added);
      });
    },
  },
  {
    id: 'SERVE-REFUSAL',
    title: "The subject's server is sent requests that it must refuse",
    needs: SERVER,
    run: async (trial) =>
      trial.serving(await trial.subjectWith(version(logbook(0))), (route) => sendBadRequests(trial, route)),
  },
];
