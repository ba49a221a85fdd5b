// Follows a recorded script with the server model, and rules on each prediction. After the first departure the
// server's state is unknown, so the rest of that script is not judged.
import type { CloseEvent, Emit, Fault, ObservationEvent, On, RecordedEvent } from 'wireproof';
import { ServerModel } from '../model/server-model.ts';
import type { ServerStep } from '../model/server-steps.ts';
import { type FromServer, type Output, type ServerRule, satisfies, type Turn } from '../model/turn.ts';
import { THREW } from '../protocol/inside.ts';
import { HANDSHAKE_DEADLINE_MS } from '../protocol/limits.ts';
import type { Observations } from '../scenarios/script-log.ts';
import { type Arrival, LATE_IN_HANDSHAKE_MS, onFrame, TOO_SLOW } from './recorded-frames.ts';
import {
  hung,
  missingFrame,
  strayFrame,
  type Taken,
  wentAway,
  wrongResults,
  wrongTail,
  wrongWrites,
} from './server-faults.ts';
import type { Ruled, StreamRule, Topics } from './topics.ts';

type Rule = ServerRule | StreamRule;
type Rules = (rule: Rule, ruled?: Ruled) => void;

interface Owed {
  output: Output;
  rule: ServerRule;
  by: Taken;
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
  /** The last message that the server sent of its own accord, which may have been meant as a reply. */
  #ownMessage: Arrival<FromServer> | undefined;
  #handshakeBegan = 0;
  #close: CloseEvent | undefined;
  #started = false;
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
    this.#take(this.#model.end(), event);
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
      this.#take(this.#model.next(queue), event, inHandshake ? this.#handshakeBegan : undefined);
    }
    this.#steps = [];
  }

  frame(arrival: Arrival<FromServer>): void {
    const { frame } = arrival;
    if (this.#departed) return;
    if (frame.is === 'message' && frame.allowed) {
      this.#ownMessage = arrival;
      return;
    }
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

  /** The frame did not come in the whole timeout. Our next input might still draw it, which would be too late. */
  timedOut(): void {
    const [owed] = this.#owed;
    if (owed && !this.#departed && this.#unmatched.length === 0) this.#missed(owed, true);
  }

  /** From inside, a turn is over when its results are in, and is compared whole. */
  returned({ results, writes, unterminated }: Observations['returned'], event: ObservationEvent): void {
    const taken = this.#unconfirmed.at(-1);
    this.#started = true;
    if (this.#departed || !taken) return;
    const { turn } = taken;
    const [owed] = this.#owed;
    const wrong = turn.results.find(({ result }, index) => result !== results[index]);
    const quietRule = turn.forbids ?? turn.quiet.at(-1) ?? 'no-stray-frames';
    const otherWrites = writes !== (turn.writes?.is ?? 'nothing');
    if (results.some((result) => result.includes(THREW))) {
      this.#depart('stays-open', taken, wrongResults(taken, results, event));
      return;
    }
    // A fault may hide what the server wrote. If it set out to write the wrong thing, the fault is not to blame.
    const accepted = results.some((result) => /^(Connected|Message)/.test(result));
    const faulted = turn.writeRule !== undefined || results.includes('SendFailed');
    if (otherWrites && turn.writes && faulted && !(wrong?.result.startsWith('oversized') && writes === 'a packet')) {
      const ignored = writes === 'nothing' && !accepted && this.#wasIdle(taken);
      this.#depart(ignored ? 'junk-signalled' : turn.writes.rule, taken, wrongWrites(taken, writes, event));
    } else if (
      owed &&
      !this.#unmatched.some(({ frame }) => owed.output.is !== 'signal' && satisfies(owed.output, frame))
    ) {
      this.#missed(owed, accepted);
    } else if (wrong) {
      this.#depart(wrong.rule, taken, wrongResults(taken, results, event));
    } else if (this.#unmatched.length > 0) {
      this.#stray(turn.writeRule ?? quietRule);
    } else if (results.length > turn.results.length) {
      this.#depart(turn.writes?.rule ?? quietRule, taken, wrongResults(taken, results, event));
    } else if (otherWrites) {
      this.#depart(quietRule, taken, wrongWrites(taken, writes, event));
    } else if (unterminated !== turn.unterminated) {
      this.#depart(turn.writeRule ?? 'frames-valid', taken, wrongTail(taken, event));
    } else {
      this.#confirm(this.#unconfirmed.length);
    }
  }

  end(): void {
    if (this.#departed) return;
    const [owed] = this.#owed;
    const last = this.#unconfirmed.at(-1);
    if (this.#close && this.#unmatched.length === 0) {
      this.#rules('stays-open', wentAway(owed?.by ?? last, this.#close));
    } else if (this.#inside && (last || !this.#started)) {
      this.#rules('stays-open', hung(last));
    } else if (this.#unmatched.length > 0 && !this.#joining && this.#isStray()) {
      const suspects = new Set(this.#suspects().flatMap(({ turn }) => turn.quiet));
      this.#stray(suspects.size === 1 ? ([...suspects][0] as ServerRule) : 'no-stray-frames');
    } else if (owed) {
      // From outside, a HostAck that is accepted looks like one that is ignored.
      this.#missed(
        owed,
        owed.by.turn.steps.some(({ step }) => step.do === 'Ack'),
      );
    } else {
      this.#rules('stays-open');
    }
  }

  #take(turn: Turn, event: RecordedEvent, handshakeBegan?: number): void {
    const by = { turn, event, handshakeBegan };
    this.#unconfirmed.push(by);
    for (const { rule, ...output } of turn.frames) {
      if (!this.#joining || output.is === 'ArkHello') this.#owed.push({ output, rule: turn.writeRule ?? rule, by });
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
      (owed.is === 'reply' && second?.is === 'signal' && this.#suspects().length > 0)
    );
  }

  #stray(rule: Rule): void {
    const arrival = this.#unmatched[0] as Arrival<FromServer>;
    const suspects = this.#inside ? this.#unconfirmed.slice(-1) : this.#suspects();
    const cause = suspects.at(-1);
    this.#depart(
      (!cause?.turn.writeRule && ruleForJunk(arrival.frame, undefined)) || rule,
      cause,
      strayFrame(arrival, suspects),
    );
  }

  #missed({ output, rule, by }: Owed, mayHaveAccepted: boolean): void {
    const unreadable = this.#unmatched.findLast(({ frame }) => frame.is === 'junk');
    const own = this.#ownMessage;
    const instead = output.is === 'reply' && own && own.event.seq > by.event.seq ? own : undefined;
    const found = this.#joining ? (unreadable ?? this.#unmatched.at(-1)) : (this.#unmatched[0] ?? instead);
    const frame = found?.frame;
    // The answer to a later hello is not what this step drew. It is the proof that the step drew nothing.
    const overtaken =
      frame !== undefined &&
      this.#owed.some((later) => later.by !== by && frame.is === 'ArkHello' && satisfies(later.output, frame));
    const ignored = (!frame || overtaken) && !mayHaveAccepted && !by.turn.writeRule && this.#wasIdle(by);
    const blamed = ignored ? 'junk-signalled' : (!by.turn.writeRule && ruleForJunk(frame, output)) || rule;
    const fault = missingFrame(output, by, found, overtaken);
    // A deadline explains a refusal, but never the lack of one.
    if (output.is === 'signal') this.#rules(blamed, fault);
    else this.#depart(blamed, by, fault);
    this.#departed = true;
  }

  /** An idle server that says nothing to a frame has not accepted it, whatever kind of frame it was. */
  #wasIdle({ turn }: Taken): boolean {
    const { inputs, steps, writes } = turn;
    const oversized = inputs.some(({ step }) => step.do.startsWith('Over'));
    return inputs.length > 0 && !oversized && writes?.is === 'a signal' && steps.every(({ state }) => state === 'Idle');
  }

  #depart(rule: Rule, cause: Taken | undefined, fault: Fault): void {
    this.#departed = true;
    const [arrival] = this.#unmatched;
    const refusedAt = arrival?.frame.is === 'signal' ? arrival.event.t : 0;
    const late = this.#unconfirmed
      .slice(0, cause && this.#unconfirmed.indexOf(cause) + 1)
      .some(
        ({ event, handshakeBegan: began }) =>
          began !== undefined && (event.t - began > LATE_IN_HANDSHAKE_MS || refusedAt - began > HANDSHAKE_DEADLINE_MS),
      );
    this.#rules(rule, late ? TOO_SLOW : fault);
  }
}

export function compareServer(on: On<Topics>, emit: Emit<Topics>): void {
  const rules: Rules = (rule, ruled) => emit(`ark.server.${rule}`, ruled);
  let script: Comparison | undefined;
  on('step', (event) => script?.step(event.body as ServerStep, event));
  for (const kind of ['message', 'malformed', 'wait'] as const) on(kind, () => script?.advance());
  on('wait', (event) => event.outcome === 'timeout' && event.facts?.patient && script?.timedOut());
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
