import { scenarioCheck } from './scenario-check.ts';
import { carries, DOCUMENTS } from './topics.ts';

const { fileFormat, sync, shunning } = DOCUMENTS;

export const s5 = scenarioCheck({
  id: 'FOSSIL-S5',
  title: "Fossil clones the subject's repacked repository, deltas included",
  basis: {
    level: 'MUST',
    rule: 'A clone delivers every artifact, whole or as a delta from another, under the hash of its content.',
    url: `${sync}#clones`,
  },
  hint: 'Fossil posts to the URL as given, without /xfer, and verifies no hash in a clone. If it opens an old version, see FOSSIL-HISTORY.',
  premise(on) {
    let travelled = false;
    on('sync', ({ examined }) => (travelled ||= Boolean(examined?.deltas)));
    return () => (travelled ? undefined : 'The clone was exact, but no delta travelled in it after the repack.');
  },
});

export const s9 = scenarioCheck({
  id: 'FOSSIL-S9',
  title: 'A shunned delta base is absent from a clone, and nothing else is',
  basis: {
    level: 'MUST',
    rule: 'A shunned artifact leaves sync at once, even while it is stored, and a clone still delivers every other one.',
    url: shunning,
  },
  hint: 'Leave shunned names out of igot cards, and send an artifact whole when its delta base is shunned.',
  premise(on, report) {
    let shunned: string | undefined;
    let listed = false;
    on('shun', ({ body }) => (shunned = body.name));
    on('sync', ({ sender, cards, event }) => {
      if (sender !== 'subject' || !shunned) return;
      for (const [index, card] of cards.entries()) {
        const [operator, name, base] = card;
        listed ||= operator === 'igot';
        const evidence = {
          expected: `no card that names ${shunned}`,
          actual: card.join(' '),
          at: event,
          path: `/cards/${index}`,
        };
        if (name === shunned && (operator === 'igot' || carries(card))) {
          const message = `The subject ${operator === 'igot' ? 'advertises' : 'sends'} the shunned artifact.`;
          report('named', { message, ...evidence });
        } else if (base === shunned && carries(card)) {
          report('base', {
            message: 'The subject sends a delta from the shunned artifact, which no client can apply.',
            ...evidence,
          });
        }
      }
    });
    return () =>
      listed ? undefined : 'The pull after the clone got no igot card, so one could not name the shunned artifact.';
  },
});

export const SERVING_CHECKS = [
  scenarioCheck({
    id: 'FOSSIL-HISTORY',
    title: "The subject's check-ins mean to fossil what was committed",
    basis: {
      level: 'MUST',
      rule: 'A check-in lists all its files and its parent. Only a tag that begins with * passes to its descendants.',
      url: `${fileFormat}#ctrl`,
    },
    hint: 'Give the first check-in "T *branch * trunk" and "T *sym-trunk *". With +, fossil opens the first check-in for ever.',
    explored: true,
  }),
  scenarioCheck({
    id: 'FOSSIL-BRANCHES',
    title: "The subject's branch is a branch to fossil, and leaves trunk's tip alone",
    basis: {
      level: 'MUST',
      rule: 'A propagating tag reaches every direct descendant until a newer tag of the same name stops it.',
      url: `${fileFormat}#ctrl`,
    },
    hint: 'Start a branch with "T *branch * NAME" and "T *sym-NAME *", and cancel the old one with "T -sym-OLD *".',
  }),
  scenarioCheck({
    id: 'FOSSIL-FILES-OUT',
    title: 'Empty, binary and oddly named files reach fossil',
    basis: {
      level: 'MUST',
      rule: 'Each file of a check-in has an F card with its escaped path and the hash of its bytes, in order of path.',
      url: `${fileFormat}#manifest`,
    },
    hint: 'Sort by the bytes of the unescaped path, escape spaces, and send empty content like any other.',
  }),
  scenarioCheck({
    id: 'FOSSIL-SERVE-LARGE',
    title: 'Artifacts larger than a round are served',
    basis: {
      level: 'MUST',
      rule: 'A server may spread a clone over rounds, each going on from the last clone_seqno, until all is sent.',
      url: `${sync}#clones`,
    },
    hint: 'Send at least one artifact in each round, and put clone_seqno before the push card: fossil reads them in order.',
  }),
  scenarioCheck({
    id: 'FOSSIL-SERVE-PULL',
    title: 'Fossil pulls from the subject',
    basis: {
      level: 'MUST',
      rule: 'In a pull the server lists its artifacts in igot cards and answers each gimme card with a file card.',
      url: `${sync}#pull-strategy`,
    },
    hint: 'Follow the rounds in the diagram: igot, then gimme, then file.',
  }),
  scenarioCheck({
    id: 'FOSSIL-SERVE-LOGIN',
    title: 'A push is taken with the right password and not with a wrong one',
    basis: {
      level: 'MUST',
      rule: "A server verifies the nonce and the signature of a login before it grants the user's privileges.",
      url: `${sync}#login`,
    },
    hint: 'The signature is SHA1(nonce + secret), and the secret is SHA1 of PROJECT-CODE/USER/PASSWORD.',
  }),
  scenarioCheck({
    id: 'FOSSIL-SERVE-REFUSAL',
    title: 'A wrong project and an unknown card are refused',
    basis: {
      level: 'MUST',
      rule: 'A sync goes ahead only if the project codes match, and a card that the protocol does not have is an error.',
      url: `${sync}#unknown`,
    },
    hint: 'Answer with an error card. Only unknown pragmas are to be ignored.',
  }),
];
