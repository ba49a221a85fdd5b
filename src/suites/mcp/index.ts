import { defineSuite, dig, plural, type SharedOptions, type Subject, type Target } from 'wireproof';
import { checks } from './checks/index.ts';
import { interpret } from './interpret/index.ts';
import type { Settings, Topics } from './interpret/topics.ts';
import { FLAGS, type McpOptions, policyOf, serverOf } from './options.ts';
import { META, NEWEST, REVISIONS, specUrl } from './protocol/revisions.ts';
import { referenceServerOptions, serverDefects } from './reference/server/index.ts';
import { planServer } from './scenarios/server/plan.ts';

export type { McpOptions } from './options.ts';
export { type ConnectionFacts, decodeMessage, stdioCodec } from './protocol/frames.ts';

/** Words of the protocol that must survive in frames even if some secret-named variable has one as its value. */
const VOCABULARY = [
  ...REVISIONS,
  ...Object.values(META),
  'application/json, text/event-stream',
  'jsonrpc id method params result error code message data name version type text content object string',
  'initialize capabilities tools prompts resources logging completions description required properties',
  'debug info notice warning critical alert emergency public private complete user assistant wireproof',
];

function prepare(options: McpOptions & SharedOptions): Target<Settings> {
  const policy = policyOf(options);
  const { open, subject, secrets } = serverOf(options);
  return {
    subject,
    secrets,
    settings: { subject: 'server' },
    parties: { tool: 'client', subject: 'server' },
    plan: async (setup) => planServer(setup, await open(setup), policy, options.revision),
  };
}

function serverNotes(subject: Subject): string[] {
  const { revisions, transport } = subject;
  const [listed, called] = ['listed', 'called'].map((count) => Number(dig(subject, 'tools', count)));
  const judged =
    Array.isArray(revisions) && revisions.length > 0 ? [`Judged ${revisions.join(' and ')} over ${transport}.`] : [];
  const uncalled = `Called ${called} of ${plural(listed ?? 0, 'tool')}. --call NAME allows another, whatever it may do.`;
  return [...judged, ...((called ?? 0) < (listed ?? 0) ? [uncalled] : [])];
}

export const mcpSuite = defineSuite<McpOptions, Topics, Settings>({
  name: 'mcp',
  title: 'Judges a server or a client of the Model Context Protocol.',
  spec: { name: 'Model Context Protocol', version: NEWEST.modern, url: specUrl(NEWEST.modern, '') },
  usage: '-- COMMAND... | --url URL',
  flags: FLAGS,
  vocabulary: VOCABULARY,
  checks,
  select: ({ subject }) => checks.filter(({ role }) => subject === 'both' || (role ?? subject) === subject),
  interpret,
  prepare,
  summarize: (_checks, _settings, subject) => serverNotes(subject),
  reference: { defects: serverDefects, options: referenceServerOptions },
});

export default mcpSuite;
