// Follows a recorded script with the server model, and rules on each prediction. After the first departure the
// server's state is unknown, so the rest of that script is not judged.
import type { CloseEvent, Emit, Fault, ObservationEvent, On, RecordedEvent, StepEvent } from 'wireproof';
import { ServerModel } from '../model/server-model.ts';
import type { ServerStep } from '../model/server-steps.ts';
import { type FromServer, type Output, type ServerRule, satisfies, type Turn } from '../model/turn.ts';
import type { Observations } from '../scenarios/script-log.ts';
import { type Arrival, describeClose, LATE_IN_HANDSHAKE_MS, onFrame } from './recorded-frames.ts';
import type { StreamRule, Topics } from './topics.ts';

type Rule = ServerRule | StreamRule;
type Rules = (rule: Rule, fault?: Fault) => void;

interface Taken {
  turn: Turn;
  event: RecordedEvent;
  /** The handshake's deadline may have passed before the server read it. */
  late: boolean;
}

interface Owed {
  output: Output;
  rule: ServerRule;
  by: Taken;
}

function describe(frame: Output | FromServer): string {
  if (frame.is === 'junk') return `an unreadable frame (${frame.reason})`;
  if (frame.is === 'message') return `a message of ${frame.size} bytes`;
  if (frame.is === 'reply') return `a reply with the tag ${frame.tag}`;
  return { signal: 'a signal', fragment: 'a cut frame', ArkHello: 'an ArkHello' }[frame.is];
}

const listed = (items: string[]): string => items.join(', then ') || 'nothing';

function stepsOf({ turn }: Taken): string {
  const [first] = turn.steps;
  return first
    ? `${turn.steps.map(({ step }) => step.do).join(' and ')} in the state ${first.state}`
    : 'the end of the stream';
}

/** An unreadable frame breaks a rule of its own, whatever it was the answer to. */
function ruleForJunk(frame: FromServer | undefined, expected: Output | undefined): Rule | undefined {
  if (frame?.is !== 'junk') return undefined;
  if (frame.framing) return 'frames-valid';
  return expected?.is === 'ArkHello'
    ? 'hello-well-formed'
    : expected?.is === 'reply'
      ? 'messages-sealed'
      : 'frames-valid';
}

class Comparison {
  readonly #model: ServerModel;
  readonly #rules: Rules;
  readonly #inside: boolean;
  #joining: boolean;
  #steps: { step: ServerStep; event: RecordedEvent }[] = [];
  /** Signals all look alike, so a turn counts as kept only once a later frame that is one of a kind has matched. */
  #unconfirmed: Taken[] = [];
  #owed: Owed[] = [];
  /** All that has arrived since the first frame that did not match. */
  #unmatched: Arrival<FromServer>[] = [];
  #owedAtMismatch: Owed | undefined;
  #handshakeBegan = 0;
  #close: CloseEvent | undefined;
  #departed = false;

  constructor({ reach, joining = false }: Observations['script'], rules: Rules) {
    this.#model = new ServerModel(reach);
    this.#rules = rules;
    this.#inside = reach === 'inside';
    this.#joining = joining;
  }

  step(step: ServerStep, event: RecordedEvent): void {
    this.#steps.push({ step, event });
  }

  endOfStream(event: RecordedEvent): void {
    this.#take(this.#model.end(), event, false);
  }

  closed(event: CloseEvent): void {
    this.#close ??= event;
  }

  /** Steps that a batch joins are recorded together, so the model advances when anything else is recorded. */
  advance(): void {
    const queue = this.#steps.map(({ step }) => step);
    while (queue.length > 0) {
      const { event } = this.#steps.at(-queue.length) as { event: RecordedEvent };
      const inHandshake = this.#model.state.startsWith('Await');
      if (!inHandshake) this.#handshakeBegan = event.t;
      this.#take(this.#model.next(queue), event, inHandshake && event.t - this.#handshakeBegan > LATE_IN_HANDSHAKE_MS);
    }
    this.#steps = [];
  }

  frame(arrival: Arrival<FromServer>): void {
    const { frame } = arrival;
    if (this.#departed || (frame.is === 'message' && frame.allowed)) return;
    if (this.#joining && frame.is === 'ArkHello') {
      this.#joining = false;
      this.#unmatched = [];
      this.#unconfirmed = this.#unconfirmed.slice(-1);
    }
    const [owed] = this.#owed;
    if (this.#unmatched.length > 0 || !owed || !satisfies(owed.output, frame)) {
      if (this.#unmatched.length === 0) this.#owedAtMismatch = owed;
      if (this.#unmatched.length < 100) this.#unmatched.push(arrival);
      return;
    }
    this.#owed.shift();
    if (frame.is === 'reply') this.#rules('messages-sealed');
    if (frame.is !== 'signal' && frame.is !== 'junk') this.#rules('frames-valid');
    if (!this.#inside && frame.is !== 'signal') this.#confirm(this.#unconfirmed.indexOf(owed.by) + 1);
    // The host cannot go on from an ArkHello that it cannot answer, and other checks say why.
    this.#departed = frame.is === 'ArkHello' && !frame.usable;
  }

  /** From inside, a turn is over when its results are in, and is compared whole. */
  returned({ results, unterminated }: Observations['returned'], event: ObservationEvent): void {
    const taken = this.#unconfirmed.at(-1);
    if (this.#departed || !taken) return;
    const { turn } = taken;
    const [owed] = this.#owed;
    const wrong = turn.results.find(({ result }, index) => result !== results[index]);
    const extraRule = turn.writeRule ?? turn.quiet.at(-1) ?? turn.frames[0]?.rule ?? 'no-stray-frames';
    const wrongResults = (rule: Rule): void =>
      this.#depart(rule, taken, {
        message: `After ${stepsOf(taken)}, the server's calls returned other results than they must.`,
        expected: listed(turn.results.map(({ result }) => result)),
        actual: listed(results),
        at: [taken.event, event],
      });
    if (owed) this.#missed(owed);
    else if (wrong) wrongResults(wrong.rule);
    else if (this.#unmatched.length > 0) this.#stray(extraRule);
    else if (results.length > turn.results.length) wrongResults(extraRule);
    else if (unterminated === turn.unterminated) this.#confirm(this.#unconfirmed.length);
    else {
      const where = (inside: boolean): string => (inside ? 'inside a frame' : 'on a delimiter');
      const message = `After ${stepsOf(taken)}, the server's output ends ${where(unterminated)}.`;
      this.#depart(turn.writeRule ?? 'frames-valid', taken, {
        message,
        expected: where(!unterminated),
        actual: where(unterminated),
      });
    }
  }

  end(): void {
    if (this.#departed) return;
    const [owed] = this.#owed;
    const last = this.#unconfirmed.at(-1);
    if (this.#close && this.#unmatched.length === 0) {
      const cause = owed?.by ?? last;
      const message = `The server went away${cause ? ` after ${stepsOf(cause)}` : ''}.`;
      this.#rules('stays-open', {
        message,
        expected: 'the stream stays open',
        actual: describeClose(this.#close),
        at: [cause?.event, this.#close],
      });
    } else if (this.#inside && last) {
      const message = `After ${stepsOf(last)}, the server neither read nor returned.`;
      this.#rules('stays-open', {
        message,
        expected: 'a read or a result',
        actual: 'nothing within the timeout',
        at: last.event,
      });
    } else if (this.#unmatched.length > 0 && !this.#joining && this.#isStray()) {
      const suspects = new Set(this.#suspects().flatMap(({ turn }) => turn.quiet));
      this.#stray(suspects.size === 1 ? ([...suspects][0] as ServerRule) : 'no-stray-frames');
    } else if (owed) {
      this.#missed(owed);
    } else {
      this.#rules('stays-open');
    }
  }

  #take(turn: Turn, event: RecordedEvent, late: boolean): void {
    const taken = { turn, event, late };
    this.#unconfirmed.push(taken);
    for (const { rule, ...output } of turn.frames) {
      if (!this.#joining || output.is === 'ArkHello')
        this.#owed.push({ output, rule: turn.writeRule ?? rule, by: taken });
    }
  }

  #confirm(count: number): void {
    for (const { turn } of this.#unconfirmed.splice(0, count)) {
      if (turn.writeRule) this.#rules(turn.writeRule);
      else for (const { rule } of turn.frames) this.#rules(rule);
      for (const rule of turn.quiet) this.#rules(rule);
      if (this.#inside) for (const { rule } of turn.results) this.#rules(rule);
    }
  }

  /** The turns that should have drawn nothing, and may have drawn the frame that did not match. */
  #suspects(): Taken[] {
    const before = this.#unmatched[0]?.event.seq ?? 0;
    const until = this.#owedAtMismatch ? this.#unconfirmed.indexOf(this.#owedAtMismatch.by) + 1 : undefined;
    return this.#unconfirmed.slice(0, until).filter(({ turn, event }) => turn.quiet.length > 0 && event.seq < before);
  }

  /** Whether the first unmatched frame is one too many, rather than standing in the place of the frame owed. */
  #isStray(): boolean {
    const owed = this.#owedAtMismatch?.output;
    const [first, second] = this.#unmatched.map(({ frame }) => frame);
    if (!owed) return true;
    if (first?.is !== 'signal') return false;
    // Two signals in the place of one frame: an earlier step had already ended what that frame belonged to.
    return (
      this.#unmatched.some(({ frame }) => satisfies(owed, frame)) ||
      (second?.is === 'signal' && this.#suspects().length > 0)
    );
  }

  #stray(rule: Rule): void {
    const { frame, event } = this.#unmatched[0] as Arrival<FromServer>;
    const suspects = this.#inside ? this.#unconfirmed.slice(-1) : this.#suspects();
    const after = suspects.length > 0 ? `, after ${[...new Set(suspects.map(stepsOf))].join(' or ')}` : '';
    this.#depart(ruleForJunk(frame, undefined) ?? rule, suspects.at(-1), {
      message: `The server sent ${describe(frame)} that nothing called for${after}.`,
      expected: 'no further frame',
      actual: describe(frame),
      at: [...suspects.map((taken) => taken.event), event],
    });
  }

  #missed({ output, rule, by }: Owed): void {
    const found = this.#joining
      ? (this.#unmatched.findLast(({ frame }) => frame.is === 'junk') ?? this.#unmatched.at(-1))
      : this.#unmatched[0];
    // The answer to a later hello is not what this step drew. It is the proof that the step drew nothing.
    const { frame } = found ?? {};
    const overtaken =
      frame?.is === 'ArkHello' &&
      !by.turn.inputs.some(({ hello }) => hello === frame.hello) &&
      this.#owed.some((owed) => satisfies(owed.output, frame));
    const actual = !frame ? 'nothing' : overtaken ? 'nothing, though it answered a later hello' : describe(frame);
    this.#depart((!by.turn.writeRule && ruleForJunk(frame, output)) || rule, by, {
      message: `After ${stepsOf(by)}, the server sent ${frame && !overtaken ? describe(frame).replace(/ \(.*| with the tag.*/, '') : 'nothing'} where it must send ${describe(output).replace(/ with the tag.*/, output.is === frame?.is ? ' with another tag' : '')}.`,
      expected: describe(output),
      actual,
      at: [by.event, found?.event],
    });
  }

  #depart(rule: Rule, cause: Taken | undefined, fault: Fault): void {
    this.#departed = true;
    const upToCause = this.#unconfirmed.slice(0, cause && this.#unconfirmed.indexOf(cause) + 1);
    // A deadline explains a refusal, but never the lack of one.
    if (fault.expected === describe({ is: 'signal' }) || !upToCause.some(({ late }) => late)) this.#rules(rule, fault);
  }
}

export function compareServer(on: On<Topics>, emit: Emit<Topics>): void {
  const rules: Rules = (rule, fault) => emit(`ark.server.${rule}`, fault);
  let script: Comparison | undefined;
  on('step', (event: StepEvent) => script?.step(event.body as ServerStep, event));
  on('message', () => script?.advance());
  on('wait', () => script?.advance());
  on('close', (event) => event.by === 'subject' && script?.closed(event));
  onFrame<FromServer>(on, (arrival) => script?.frame(arrival));
  on('observation', (event) => {
    const name = event.name as keyof Observations;
    script?.advance();
    if (name === 'script') script = new Comparison(event.body as Observations['script'], rules);
    else if (name === 'aside') for (const step of event.body as ServerStep[]) script?.step(step, event);
    else if (name === 'returned') script?.returned(event.body as Observations['returned'], event);
    else if (name === 'end of stream') script?.endOfStream(event);
    else if (name === 'end of script') {
      script?.end();
      script = undefined;
    }
  });
}
