import { scenarioCheck } from './scenario-check.ts';
import { DOCUMENTS } from './topics.ts';

const { fileFormat, deltaFormat } = DOCUMENTS;

export const s1 = scenarioCheck({
  id: 'FOSSIL-S1',
  title: 'A SHA1 check-in is rewritten and named as fossil expects',
  basis: {
    level: 'MUST',
    rule: 'A check-in is sorted, escaped cards closed by a Z card, and is named by the lower-case hex hash of its bytes.',
    url: `${fileFormat}#manifest`,
  },
  hint: 'Check the escapes \\s, \\n and \\\\ in the comment, and that the Z card covers every byte before it.',
});

export const s2 = scenarioCheck({
  id: 'FOSSIL-S2',
  title: 'A SHA3 technote is rewritten and named as fossil expects',
  basis: {
    level: 'MUST',
    rule: 'A technote has a W card that counts its text in bytes. Its N and P cards may come in either order.',
    url: `${fileFormat}#event`,
  },
  hint: 'Accept P before N in a technote, count UTF-8 bytes in W, and follow the text with one more newline.',
});

export const s3 = scenarioCheck({
  id: 'FOSSIL-S3',
  title: 'A SHA3 check-in with an R card is rewritten and named as fossil expects',
  basis: {
    level: 'MUST',
    rule: "A check-in's R card is the MD5 of its files' paths, sizes and contents, and its name may be a SHA3-256 hash.",
    url: `${fileFormat}#manifest`,
  },
  hint: 'Keep the R card as it is, and name with SHA3-256, which is not Keccak-256 or SHA-256.',
});

export const s4 = scenarioCheck({
  id: 'FOSSIL-S4',
  title: "Fossil rebuilds the target from the subject's delta",
  basis: {
    level: 'MUST',
    rule: "A delta is the target's size, copies and literals that build the target, and the target's checksum.",
    url: `${deltaFormat}#structure`,
  },
  hint: 'Integers are base 64, most significant digit first, and a copy gives its length before its offset.',
});

export const FORMAT_CHECKS = [
  scenarioCheck({
    id: 'FOSSIL-ARTIFACT-KINDS',
    title: 'Every kind of artifact survives a rewrite',
    basis: {
      level: 'MUST',
      rule: 'Each of the eight kinds of artifact has its own cards, in one order and one spelling, and may be clearsigned.',
      url: `${fileFormat}#summary`,
    },
    hint: 'Sort F cards by their unescaped paths, and keep the order of the arguments of a P card.',
  }),
  scenarioCheck({
    id: 'FOSSIL-ARTIFACT-REFUSAL',
    title: 'Artifacts that fossil rejects are refused',
    basis: {
      level: 'REFERENCE',
      rule: 'Bytes that break the rules of structure are only content. Reading history in them departs from fossil.',
      url: `${fileFormat}#structural`,
    },
    hint: 'The rewrite operation should exit with an error, or write nothing, unless its input parses strictly.',
  }),
  scenarioCheck({
    id: 'FOSSIL-DELTA-CREATE',
    title: 'Deltas of empty, equal and binary content are right',
    basis: {
      level: 'MUST',
      rule: "A delta builds exactly the target from the source, whatever their bytes, and ends with the target's checksum.",
      url: `${deltaFormat}#structure`,
    },
    hint: 'Treat literals as bytes, and the checksum as an unsigned 32-bit integer.',
    explored: true,
  }),
  scenarioCheck({
    id: 'FOSSIL-DELTA-APPLY',
    title: 'Any valid delta is applied',
    basis: {
      level: 'MUST',
      rule: 'The target is what the segments make in order: any range of the source, and literals of any bytes.',
      url: `${deltaFormat}#slist`,
    },
    hint: 'Do not assume that a delta looks like your own: copies may overlap or go back, and there may be none.',
    explored: true,
  }),
  scenarioCheck({
    id: 'FOSSIL-DELTA-REFUSAL',
    title: 'Deltas that fossil rejects are refused',
    basis: {
      level: 'REFERENCE',
      rule: 'A delta whose segments leave the source, miss the size in its header or lack a trailer describes no target.',
      url: `${deltaFormat}#structure`,
    },
    hint: 'The apply-delta operation should exit with an error, or write nothing.',
  }),
];
