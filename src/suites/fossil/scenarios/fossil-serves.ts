import { AWKWARD_FILES, files, logbook, noise } from '../fixtures/content.ts';
import { type Files, hash } from '../protocol/names.ts';
import { carriedBy, type SyncCard } from '../protocol/sync.ts';
import type { Implementation } from './implementation.ts';
import type { Oracle } from './oracle.ts';
import { SERVER } from './subject-serves.ts';
import { type Script, type Trial, withLogin } from './trial.ts';
import type { Tamper } from './wire.ts';

export const CLIENT = ['clone', 'checkout'] as const;
const PUSHER = { needs: [...SERVER, 'push'], orElse: [...CLIENT, 'commit', 'push'] } as const;
const PULLER = { needs: [...SERVER, 'pull', 'read'], orElse: ['clone', 'pull', 'read'] } as const;

const FIRST = files({ 'first.txt': 'both sides have this\n' });
const LATER = Buffer.from('only one side has this\nuntil they sync\n');
const LATER_NAME = hash('sha3-256', LATER);
const GROWN: Files = new Map([...FIRST, ['later.txt', LATER]]);

type Pair = { subject: Implementation; fossil: Oracle };

const numbered = (count: number, content: (label: string) => Buffer | string): Files =>
  files(Object.fromEntries(Array.from({ length: count }, (_, index) => [`many/${index}`, content(`file ${index}`)])));

/** Two repositories can sync only if one is a clone of the other, which gives them one project code. */
async function shareProject(trial: Trial): Promise<Pair> {
  if (trial.has(SERVER)) {
    const subject = await trial.subjectWith(FIRST);
    return { subject, fossil: await trial.serving(subject, ({ url }) => trial.fossilClones(url)) };
  }
  const fossil = await trial.fossilWith(FIRST);
  const subject = await trial.serving(fossil, ({ url }) => trial.subjectClones(url));
  if (trial.can('checkout')) await subject.checkOut('trunk', FIRST);
  return { subject, fossil };
}

async function push(trial: Trial, send: (pair: Pair) => Promise<unknown>): Promise<void> {
  const pair = await trial.notes.setUp(() => shareProject(trial));
  await pair.subject.commit('version 2', GROWN);
  await send(pair);
  await pair.fossil.verify();
  await trial.fossilChecksOut(pair.fossil, GROWN);
}

const NEWEST = files({ 'newest.txt': 'fossil committed this after the push\n' });

async function pull(trial: Trial): Promise<void> {
  const { subject, fossil } = await trial.notes.setUp(() => shareProject(trial));
  if (trial.has(PUSHER.needs) || trial.has(PUSHER.orElse)) {
    // A push that goes wrong is S7's to report, and the pull has to work either way.
    await subject.commit('version 2', GROWN);
    await trial.serving(fossil, ({ url }) => subject.run('push', { url }, true), { anyoneMayPush: true });
  }
  await fossil.commit('version 3', NEWEST);
  await trial.serving(fossil, ({ url }) => subject.run('pull', { url }));
  await fossil.verify('any');
  for (const content of NEWEST.values()) {
    const read = await subject.run('read', { name: hash('sha3-256', content) });
    trial.notes.bytes('the artifact that the subject reads', content, read);
  }
}

/** The subject pulls a new file once through each tamper, which it must refuse, and then with nothing in the way. */
async function pullSpoiled(trial: Trial, tampers: readonly Tamper[]): Promise<void> {
  const { subject, fossil } = await trial.notes.setUp(() => shareProject(trial));
  await fossil.commit('version 2', GROWN);
  await trial.serving(fossil, async (route) => {
    const pullAndRead = async (tamper?: Tamper): Promise<Buffer | undefined> => {
      trial.notes.add('part', { label: tamper?.label ?? 'a sound reply after the spoiled ones' });
      Object.assign(route, { tamper, tampered: 0 });
      await subject.run('pull', { url: route.url }, true);
      return subject.run('read', { name: LATER_NAME }, true);
    };
    for (const tamper of tampers) {
      const size = (await pullAndRead(tamper))?.length ?? 0;
      if (route.tampered === 0) trial.notes.unproven('The subject never asked for the reply that was to be spoiled.');
      trial.notes.add('refusal', { what: 'the subject went on and stored the artifact', size });
      if (size > 0) return;
    }
    const read = await pullAndRead();
    if (!read?.length)
      trial.notes.unproven('The subject did not take a sound reply either, so a refusal shows nothing.');
    trial.notes.bytes('the artifact that the subject reads', LATER, read);
  });
}

/** Ends the reply with this in place of the card that carries the new file. */
function spoiled(label: string, size: number, payload: Buffer): Tamper {
  const carriesIt = (card: SyncCard): boolean => carriedBy(card)?.name === LATER_NAME;
  const replacement = { tokens: ['file', LATER_NAME, `${size}`], payload };
  return {
    label,
    change: (cards) => (cards.some(carriesIt) ? [...cards.filter((it) => !carriesIt(it)), replacement] : undefined),
  };
}

const headedBy = (label: string, tokens: string[]): Tamper => ({ label, change: (cards) => [{ tokens }, ...cards] });

async function cloneAndCompare(trial: Trial, contents: Files, roundBytes?: number): Promise<void> {
  const fossil = await trial.fossilWith(contents);
  const clone = await trial.serving(fossil, ({ url }) => trial.subjectClones(url), { roundBytes });
  await fossil.verify();
  await trial.subjectChecksOut(clone, contents);
}

export const CLIENT_SCRIPTS: Script[] = [
  {
    id: 'S6',
    title: "The subject clones fossil's repository and opens trunk",
    needs: CLIENT,
    run: (trial) => cloneAndCompare(trial, files({ 'logbook.txt': logbook(0) })),
  },
  {
    id: 'S7',
    title: 'The subject pushes a check-in to fossil',
    ...PUSHER,
    run: (trial) =>
      push(trial, ({ subject, fossil }) =>
        trial.serving(fossil, ({ url }) => subject.run('push', { url }), { anyoneMayPush: true }),
      ),
  },
  { id: 'S8', title: 'The subject pulls a check-in from fossil', ...PULLER, run: pull },
  {
    id: 'FILES-IN',
    title: 'The subject checks out awkward files that fossil committed',
    needs: CLIENT,
    run: (trial) =>
      cloneAndCompare(trial, new Map([...AWKWARD_FILES, ...files({ '.hidden': 'begins with a full stop\n' })])),
  },
  {
    id: 'CLONE-ROUNDS',
    title: 'The subject clones from a fossil that sends little in each round',
    needs: CLIENT,
    run: (trial) =>
      cloneAndCompare(
        trial,
        numbered(8, (label) => noise(label, 1500)),
        2000,
      ),
  },
  {
    id: 'CLUSTERS',
    title: 'The subject pulls more artifacts than fossil lists one by one',
    needs: [...CLIENT, 'pull'],
    async run(trial) {
      const fossil = await trial.fossilWith(FIRST);
      const subject = await trial.serving(fossil, ({ url }) => trial.subjectClones(url));
      const many = numbered(105, (label) => `${label}\n`);
      await fossil.commit('version 2', many);
      await trial.serving(fossil, ({ url }) => subject.run('pull', { url }));
      await fossil.verify();
      await trial.subjectChecksOut(subject, many);
      const clusters = await fossil.query("SELECT count(*) FROM tagxref JOIN tag USING(tagid) WHERE tagname='cluster'");
      if (clusters === '0') trial.notes.unproven('Fossil made no cluster during the pull.');
    },
  },
  {
    id: 'LOGIN',
    title: 'The subject logs in to push',
    needs: [...SERVER, 'push-as'],
    orElse: [...CLIENT, 'commit', 'push-as'],
    run: (trial) =>
      push(trial, async ({ subject, fossil }) => {
        const [user, password] = ['ada', trial.newPassword()];
        await fossil.addUser(user, password);
        await trial.serving(fossil, ({ url }) =>
          subject.run('push-as', { url, user, password, 'login-url': withLogin(url, user, password) }),
        );
      }),
  },
  {
    id: 'REPLY-HASH',
    title: 'The subject pulls content that does not match its name',
    ...PULLER,
    run: (trial) =>
      pullSpoiled(trial, [
        spoiled('a file card with one byte changed', LATER.length, Buffer.from(LATER).fill('O', 0, 1)),
        spoiled('a reply that ends inside a payload', LATER.length, LATER.subarray(0, 20)),
      ]),
  },
  {
    id: 'REPLY-ABORT',
    title: 'The subject pulls replies that must end the sync',
    ...PULLER,
    run: (trial) =>
      pullSpoiled(trial, [
        headedBy('replies that begin with an error card', ['error', 'stop\\shere']),
        headedBy('replies that begin with an unknown card', ['ahoy']),
      ]),
  },
];
