import { checksumFault } from './scenario-check.ts';
import { cardPath, DOCUMENTS, defineFossilCheck } from './topics.ts';

const { fileFormat, sync } = DOCUMENTS;

const syncCards = defineFossilCheck({
  id: 'FOSSIL-SYNC-CARDS',
  title: 'Every sync message is well formed',
  basis: {
    level: 'MUST',
    rule: 'A sync message is known cards, one to a line, with the arguments and counted payloads that each is given.',
    url: `${sync}#content`,
  },
  hint: 'Escape the spaces in text, count payloads in bytes, and compress only a body of type application/x-fossil.',
  watch: (on, verdict) =>
    on('sync', ({ sender, cards, fault, event }) => {
      if (sender !== 'subject') return;
      verdict.expect(!fault, () => ({
        message: `A sync message is malformed: ${fault}.`,
        expected: 'cards of the sync protocol',
        actual: cards.at(-1)?.join(' ') ?? 'no card that could be read',
        at: event,
        path: cards.length > 0 ? `/cards/${cards.length - 1}` : '/facts/fault',
      }));
    }),
});

const syncContent = defineFossilCheck({
  id: 'FOSSIL-SYNC-CONTENT',
  title: 'Every artifact and delta on the wire matches its name and checksum',
  basis: {
    level: 'MUST',
    rule: 'A file card carries the content that its name is the hash of, or a delta that builds that content.',
    url: `${sync}#file`,
  },
  hint: 'A cfile payload is a four-byte length and zlib data. A delta goes from the second name on the card to the first.',
  watch: (on, verdict) =>
    on('sync', (message) => {
      for (const fact of message.artifacts) {
        if (fact.sender !== 'subject' || 'rCard' in fact) continue;
        const place = { at: message.event, path: cardPath(message, fact.name) };
        if ('unreadable' in fact) {
          verdict.fail({
            message: 'A payload cannot be decoded.',
            expected: fact.name,
            actual: fact.unreadable,
            ...place,
          });
        } else if (fact.hash !== fact.name) {
          verdict.fail({
            message: 'Content does not hash to its name.',
            expected: fact.name,
            actual: fact.hash,
            ...place,
          });
        } else if (fact.deltaChecksum && fact.deltaChecksum.stated !== fact.deltaChecksum.computed) {
          verdict.fail({ ...checksumFault(fact.deltaChecksum), ...place });
        } else verdict.pass();
      }
    }),
});

const rCard = defineFossilCheck({
  id: 'FOSSIL-R-CARD',
  title: "The R cards of the subject's check-ins are right",
  basis: {
    level: 'MUST',
    rule: 'An R card is the MD5 of each file in order of path: the path, a space, the size, a newline and the content.',
    url: `${fileFormat}#manifest`,
  },
  hint: 'Use unescaped paths, in order of their bytes. Fossil only warns of this when it opens the check-in.',
  watch: (on, verdict) =>
    on('sync', (message) => {
      for (const fact of message.artifacts) {
        if (!('rCard' in fact)) continue;
        verdict.expect(fact.rCard.stated === fact.rCard.computed, () => ({
          message: 'An R card does not match the files of its check-in.',
          expected: fact.rCard.computed,
          actual: `${fact.rCard.stated}, in ${fact.name}`,
          at: message.event,
          path: cardPath(message, fact.name),
        }));
      }
    }),
});

export const WIRE_CHECKS = [syncCards, syncContent, rCard];
