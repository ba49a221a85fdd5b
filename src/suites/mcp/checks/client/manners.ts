/** A client must cope with every legal way to answer. It has not when it gets less far than it does otherwise. */
import type { Fact } from '../../interpret/topics.ts';
import { AFTER_OPENING, type Departure, Depth, MANNERS, type Manner } from '../../protocol/visits.ts';
import { type Judging, LEGACY, type McpCheck, type Rule } from '../rule.ts';
import { SENDING } from './http.ts';
import { clientRule, onDeparture } from './rule.ts';

type Trial = Departure & { manners: Manner[]; evidence?: Fact };

const ENDINGS = { exit: 'exits', stalled: 'hangs', idle: 'stops', endless: 'loops', cut: 'stops' };

function report(verdict: Judging, trial: Trial | undefined, manner: string): void {
  if (!trial?.evidence) return;
  verdict.fail(trial.evidence, {
    message: `The client ${ENDINGS[trial.how]} when the server ${manner}.`,
    expected: 'it goes on, as it does otherwise',
    actual: trial.stderr?.trim().slice(-600) || 'it sent nothing more',
  });
}

function mannerRule(manners: Manner[], declared: Omit<Rule, 'role' | 'watch'>, transport?: 'stdio' | 'http'): McpCheck {
  return clientRule({
    ...declared,
    watch(on, verdict) {
      const trials: Trial[] = [];
      let last: Fact | undefined;
      on('heard', (sent) => {
        last = { ...sent, request: undefined, isProvoked: false };
      });
      onDeparture(on, (departure) => {
        if (departure.manners) trials.push({ ...departure, manners: departure.manners, evidence: last });
        last = undefined;
      });
      on('end', () => {
        const plain = trials.filter((trial) => trial.manners.length === 0);
        const usual = Math.min(...plain.map(({ depth }) => depth));
        const used = plain[0]?.evidence?.session.transport;
        if (!used || used !== (transport ?? used)) return;
        const streamed = trials.filter((trial) => trial.manners.join() === 'stream');
        const furthest = Math.max(...plain.map(({ depth }) => depth));
        if (manners.includes('stream') && streamed.filter(({ depth }) => depth > furthest).length > 1) {
          return report(verdict, plain.at(-1), 'answers with JSON, and a GET with status 405');
        }
        for (const manner of manners) {
          if (usual < (AFTER_OPENING.includes(manner) ? Depth.readList : Depth.readOpening)) continue;
          const tried = trials.filter((trial) => trial.manners.includes(manner));
          // Beside the manner on trial, a visit of its own has at most the stream that carries it.
          const [, repeat] = tried.filter((trial) => trial.manners.at(-1) === manner && trial.manners.length <= 2);
          if (tried.some(({ depth }) => depth >= usual)) verdict.pass();
          else report(verdict, repeat, MANNERS[manner]);
        }
      });
    },
  });
}

const CANCELLATION = 'basic/utilities/cancellation';

export const mannerChecks = [
  mannerRule(
    ['stream', 'keepAlive', 'terseEvents', 'split', 'headerSpelling', 'sessionless'],
    {
      id: 'mcp.client.http.reads-answers',
      title: 'Every legal HTTP answer is understood',
      level: 'MUST',
      rule: 'A client understands an answer as JSON and as an event stream, in any form that HTTP and SSE allow.',
      source: SENDING,
      hint: 'Choose the parser by the media type alone, use a real SSE parser, and skip events that have no data.',
    },
    'http',
  ),
  mannerRule(
    ['split', 'long', 'joined'],
    {
      id: 'mcp.client.stdio.reads-lines',
      title: 'A message ends at its newline, however it arrives',
      level: 'MUST',
      rule: 'On stdio, messages are delimited by newlines.',
      source: { legacy: 'basic/transports#stdio', modern: 'basic/transports/stdio#receiving-messages' },
      hint: 'A read is not a message. Collect bytes up to the newline, with no small limit, and decode them only then.',
    },
    'stdio',
  ),
  mannerRule(
    ['stderr'],
    {
      id: 'mcp.client.stdio.tolerates-stderr',
      title: 'Output on stderr is no error',
      level: 'SHOULD NOT',
      rule: "A client does not take the server's output on stderr for an error.",
      source: { legacy: 'basic/transports#stdio', modern: 'basic/transports/stdio' },
      hint: 'Servers log to stderr. Keep it apart from stdout, and go on.',
    },
    'stdio',
  ),
  mannerRule(
    ['lingering'],
    {
      id: 'mcp.client.http.open-stream',
      title: 'A response counts before its stream ends',
      level: 'ROBUSTNESS',
      rule: "A server should end a request's stream after the response, but need not.",
      source: SENDING,
      hint: 'Handle each event as it arrives, and stop reading once the response has come.',
    },
    'http',
  ),
  mannerRule(['richSchema'], {
    id: 'mcp.client.schemas.supported',
    title: 'A tool may have any JSON Schema 2020-12',
    level: 'MUST',
    rule: 'A client supports JSON Schema 2020-12 in schemas that name no dialect.',
    source: 'basic#json-schema-usage',
    hint: 'A type may be a list or be absent, and a property may be a $ref into $defs.',
    since: '2025-11-25',
  }),
  mannerRule(['extraFields'], {
    id: 'mcp.client.results.extra-fields',
    title: 'Unknown fields in a result are accepted',
    level: 'MUST',
    rule: 'A result may have any further fields, and capabilities are an open set.',
    source: 'basic#responses',
    hint: 'Turn off the rejection of unknown fields where results are parsed.',
  }),
  mannerRule(['notifications'], {
    id: 'mcp.client.notifications.tolerated',
    title: 'Notifications may come before a response',
    level: 'MUST',
    rule: 'A response is known by its id. Notifications may come first, and one about an unknown elicitation is ignored.',
    source: 'basic#notifications',
    hint: 'Do not take the next message for the response: read until the id matches.',
    ...LEGACY,
  }),
  mannerRule(['unknownCancel'], {
    id: 'mcp.client.cancellation.unknown',
    title: 'A cancellation of an unknown request is ignored',
    level: 'SHOULD',
    rule: 'A cancellation that names no known request is ignored.',
    source: `${CANCELLATION}#error-handling`,
    ...LEGACY,
  }),
  mannerRule(['lateCancel'], {
    id: 'mcp.client.cancellation.late',
    title: 'A late cancellation does no harm',
    level: 'MUST',
    rule: 'A cancellation may arrive after its request was answered, and that is handled gracefully.',
    source: `${CANCELLATION}#timing-considerations`,
    ...LEGACY,
  }),
];
