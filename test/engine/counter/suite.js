// The smallest suite that uses every part of the engine.
import * as v from 'valibot';
import {
  defineCheck,
  defineSuite,
  failedToStart,
  launch,
  limits,
  Peer,
  parseJson,
  Splitter,
  scenarioOf,
  stdioLink,
  TOO_LONG,
} from 'wireproof';

function jsonLines() {
  const splitter = new Splitter(limits.frameBytes);
  return {
    *decode(chunk) {
      for (const line of splitter.push(chunk)) {
        const parsed = line === TOO_LONG ? { tooDeep: 'a line never ends' } : parseJson(`${line}`);
        if (parsed.tooDeep) yield { gap: parsed.tooDeep };
        else if (parsed.invalid) yield { malformed: { reason: parsed.invalid, input: `${line}` } };
        else yield { value: parsed.value, frame: { label: Object.keys(parsed.value)[0], body: parsed.value } };
      }
    },
    encode: (step) => ({ wire: `${JSON.stringify(step)}\n`, frame: { label: step.op, body: step } }),
  };
}

const modelFor = (command) => ({
  name: 'counter',
  states: ['zero', 'positive'],
  stepKinds: ['add', 'reset', 'get'],
  stepSchema: v.strictObject({ op: v.picklist(['add', 'reset', 'get']), n: v.optional(v.number()) }),
  generate: (random) =>
    Array.from({ length: 12 }, () =>
      random.pick([{ op: 'add', n: random.integer(1, 9) }, { op: 'reset' }, { op: 'get' }]),
    ),
  simplify: (step) => (step.n > 1 ? [{ ...step, n: 1 }] : []),
  async run(scope, steps) {
    const child = await launch(scope, { command });
    const peer = new Peer(scope, stdioLink(child), jsonLines());
    let state = 'zero';
    for (const step of steps) {
      scope.step(step.op, state, step);
      state = { add: 'positive', reset: 'zero', get: state }[step.op];
      peer.send(step);
      if (await peer.next('the count', (message) => 'count' in message)) continue;
      if (peer.end) throw failedToStart(child, await child.exited);
      return scope.abandon('the subject does not answer');
    }
    peer.halfClose();
    await peer.closed('the exit');
  },
});

const basis = (level) => ({ level, rule: 'A counter counts.', url: 'https://example.org/counter' });
const checks = [
  defineCheck({
    id: 'COUNT-001',
    title: 'The count is right',
    basis: basis('MUST'),
    hint: 'Look at reset.',
    watch(on, verdict) {
      let count = 0;
      on('step', ({ body }) => {
        count = body.op === 'reset' ? 0 : count + (body.n ?? 0);
      });
      on('message', (event) => {
        if (event.label !== 'count') return;
        const fault = {
          message: `The count is ${event.body.count}.`,
          expected: count,
          actual: event.body.count,
          at: event,
          path: '/count',
        };
        verdict.expect(event.body.count === count, () => fault);
      });
    },
  }),
  defineCheck({
    id: 'ANSWER-001',
    title: 'It answers',
    basis: basis('MUST'),
    watch: (on, verdict) =>
      on(
        'wait',
        (event) =>
          event.for === 'the count' &&
          event.outcome !== 'closed' &&
          verdict.expect(event.outcome === 'met', () => ({ message: 'No answer.' })),
      ),
  }),
  defineCheck({
    id: 'CLEAN-001',
    title: 'It prints only JSON',
    basis: basis('SHOULD'),
    watch(on, verdict) {
      on('malformed', (event) => verdict.fail({ message: 'It printed text.', actual: event.text }));
      on('end', () => verdict.pass());
    },
  }),
  defineCheck({
    id: 'RESET-001',
    title: 'It takes a reset',
    basis: basis('MUST'),
    scenario: 'reset',
    watch: (on, verdict) => on('message', (event) => event.label === 'count' && verdict.pass()),
  }),
];

const [add, reset, get] = [{ op: 'add', n: 2 }, { op: 'reset' }, { op: 'get' }];
const SCRIPTS = { get: [get], add: [add, add], reset: [add, reset, get] };

export default defineSuite({
  name: 'counter',
  title: 'Judges a counter.',
  spec: { name: 'Counter', version: '1', url: 'https://example.org/counter' },
  checks,
  prepare({ command }) {
    const model = modelFor(command);
    const scenarios = Object.entries(SCRIPTS).map(([id, steps]) => scenarioOf(model, id, `Script ${id}`, steps));
    return { subject: { name: 'counter', command }, settings: {}, plan: () => ({ scenarios, models: [model] }) };
  },
});
