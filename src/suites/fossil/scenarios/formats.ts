import { byteDifference } from 'wireproof';
import {
  type ArtifactFixture,
  MALFORMED_ARTIFACTS,
  OTHER_ARTIFACTS,
  SHA1_CHECK_IN,
  SHA3_CHECK_IN,
  SHA3_TECHNOTE,
  type StoredFixture,
} from '../fixtures/artifacts.ts';
import {
  AWKWARD_PAIRS,
  type DeltaFixture,
  MALFORMED_DELTAS,
  type Pair,
  SIMILAR_TEXTS,
  SIMPLE_DELTA,
  VALID_DELTAS,
} from '../fixtures/deltas.ts';
import { argumentsOf, canonical, filesChecksum, parseArtifact } from '../protocol/artifact.ts';
import { applyDelta, deltaChecksum, encodeInteger } from '../protocol/delta.ts';
import { hash } from '../protocol/names.ts';
import { Halt } from './notes.ts';
import type { Script, Trial } from './trial.ts';

const NOTHING = Buffer.alloc(0);

/** Has the subject rewrite an artifact and fossil parse the result. Halts unless it still says the same. */
async function rewrite(trial: Trial, { content }: ArtifactFixture, rCard?: string): Promise<Buffer> {
  const written = (await trial.subject().convert('rewrite', { input: content })) ?? NOTHING;
  const fossilSaid = await trial.fossil().parse(written);
  trial.notes.add('parse', { fossilSaid });
  const artifact = parseArtifact(written);
  if (rCard && 'cards' in artifact) {
    const actual = argumentsOf(artifact, 'R')[0]?.[0] ?? 'no R card';
    trial.notes.add('value', { what: 'the R card', expected: rCard, actual, fossilSaid });
  }
  const plain = canonical(content) ?? content;
  if (canonical(written)?.equals(plain)) return written;
  const agreement = (form: Buffer): number => byteDifference(form, written)?.offset ?? 0;
  trial.notes.bytes(
    'the rewritten artifact',
    agreement(plain) > agreement(content) ? plain : content,
    written,
    fossilSaid,
  );
  throw new Halt();
}

function manifestScript(id: string, fixture: StoredFixture, event: string, rCard?: string): Script {
  const { algorithm, files } = fixture;
  return {
    id,
    title: `Fossil stores ${fixture.label} that the subject rewrote and named`,
    needs: ['rewrite', 'name'],
    async run(trial) {
      const written = await rewrite(trial, fixture, rCard);
      const name = hash(algorithm, written);
      const printed = await trial.subject().convert('name', { input: written }, { algorithm });
      const given = `${printed ?? ''}`.trim().split(/\s/)[0] ?? '';
      const oneHashOnly =
        !trial.can('name', 'algorithm') && given === hash(algorithm === 'sha1' ? 'sha3-256' : 'sha1', written);
      if (oneHashOnly) trial.notes.unproven(`The adapter's name gives the other hash, and is not passed {algorithm}.`);
      const fossil = trial.fossil();
      const fossilsName = await fossil.nameOf(algorithm, written);
      trial.notes.add('value', {
        what: "the subject's name for it",
        expected: name,
        actual: given,
        fossilSaid: fossilsName,
      });
      trial.notes.add('value', { what: "fossil's name for it", expected: name, actual: fossilsName });

      const contents = [...files.values()].map((content): [string, Buffer] => [hash(algorithm, content), content]);
      await fossil.reconstruct(new Map([...contents, [name, written]]));
      trial.notes.bytes('the artifact that fossil returns', written, await fossil.artifact(name));
      await fossil.verify(fixture.lacks);
      const actual = await fossil.query(`SELECT type FROM event JOIN blob ON rid=objid WHERE uuid='${name}'`);
      trial.notes.add('value', { what: "the type of its entry in fossil's timeline", expected: event, actual });
      if (files.size > 0) await trial.fossilChecksOut(fossil, files);
    },
  };
}

export async function createDelta(trial: Trial, { source, target }: Pair): Promise<void> {
  const subject = trial.subject();
  const delta = (await subject.convert('create-delta', { source, target })) ?? NOTHING;
  const confirmed = await trial.fossil().applyDelta(source, delta);
  const ours = applyDelta(source, delta);
  if ('fault' in ours) trial.notes.add('delta', ours);
  trial.notes.bytes('the target that fossil builds from the delta', target, confirmed.target, confirmed.said);
  if ('fault' in ours) throw new Halt();
  trial.notes.bytes('the target that the delta describes', target, ours.target);
  trial.notes.add('delta', {
    checksum: { expected: encodeInteger(deltaChecksum(target)), actual: encodeInteger(ours.statedChecksum) },
  });
  if (trial.can('apply-delta')) await subjectApplies(trial, { source, target, delta });
}

export async function subjectApplies(
  trial: Trial,
  { source, delta, target }: Omit<DeltaFixture, 'label'>,
): Promise<void> {
  const built = await trial.subject().convert('apply-delta', { source, delta });
  trial.notes.bytes('the target that the subject builds', target, built);
}

export const FORMAT_SCRIPTS: Script[] = [
  manifestScript('S1', SHA1_CHECK_IN, 'ci'),
  manifestScript('S2', SHA3_TECHNOTE, 'e'),
  manifestScript('S3', SHA3_CHECK_IN, 'ci', filesChecksum(SHA3_CHECK_IN.files)),
  {
    id: 'S4',
    title: "Fossil applies the subject's delta",
    needs: ['create-delta'],
    run: (trial) => createDelta(trial, SIMILAR_TEXTS),
  },
  {
    id: 'ARTIFACT-KINDS',
    title: 'The subject rewrites every kind of artifact',
    needs: ['rewrite'],
    run: (trial) => trial.notes.parts(OTHER_ARTIFACTS, async (fixture) => void (await rewrite(trial, fixture))),
  },
  {
    id: 'ARTIFACT-REFUSAL',
    title: 'The subject is given malformed artifacts',
    needs: ['rewrite'],
    async run(trial) {
      const [subject, fossil] = [trial.subject(), trial.fossil()];
      if (!(await subject.convert('rewrite', { input: SHA3_CHECK_IN.content }, {}, true))?.length) {
        trial.notes.unproven('The subject refuses the well-formed check-in too, so a refusal shows nothing.');
      }
      await trial.notes.parts(MALFORMED_ARTIFACTS, async ({ content }) => {
        const fossilSaid = await fossil.parse(content);
        if (!fossilSaid.includes('ERROR')) trial.notes.unproven('This fossil accepts one of the malformed artifacts.');
        const written = await subject.convert('rewrite', { input: content }, {}, true);
        trial.notes.add('refusal', { what: 'the subject rewrote it', size: written?.length ?? 0, fossilSaid });
      });
    },
  },
  {
    id: 'DELTA-CREATE',
    title: 'The subject makes deltas of awkward content',
    needs: ['create-delta'],
    run: (trial) => trial.notes.parts(AWKWARD_PAIRS, (pair) => createDelta(trial, pair)),
  },
  {
    id: 'DELTA-APPLY',
    title: 'The subject applies deltas that it did not make',
    needs: ['apply-delta'],
    run: (trial) => trial.notes.parts(VALID_DELTAS, (fixture) => subjectApplies(trial, fixture)),
  },
  {
    id: 'DELTA-REFUSAL',
    title: 'The subject is given malformed deltas',
    needs: ['apply-delta'],
    async run(trial) {
      const subject = trial.subject();
      const apply = async ({ source, delta }: DeltaFixture): Promise<number> =>
        (await subject.convert('apply-delta', { source, delta }, {}, true))?.length ?? 0;
      if ((await apply(SIMPLE_DELTA)) === 0) {
        trial.notes.unproven('The subject refuses the well-formed delta too, so a refusal shows nothing.');
      }
      await trial.notes.parts(MALFORMED_DELTAS, async (fixture) => {
        const { target } = await trial.fossil().applyDelta(fixture.source, fixture.delta);
        if (target?.length) trial.notes.unproven('This fossil accepts one of the malformed deltas.');
        trial.notes.add('refusal', { what: 'the subject built a target from it', size: await apply(fixture) });
      });
    },
  },
];
