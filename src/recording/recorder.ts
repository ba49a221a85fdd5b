import type { Json, JsonObject } from '../data/json.ts';
import { messageOf } from '../errors.ts';
import { describeSize, limits } from '../limits.ts';
import type { Header, NewEvent, SecretNote } from './events.ts';
import type { Redactor } from './redactor.ts';

// Only these can carry text from a user or a subject. Leaving the rest alone keeps every event readable.
const PAYLOAD_FIELDS = ['body', 'facts', 'label', 'text', 'reason', 'stderr', 'address', 'for', 'title', 'deliberate'];
const HEADER_PAYLOAD_FIELDS = ['subject', 'settings', 'invocation'];
const STRUCTURAL_KINDS = new Set(['start', 'end', 'gap', 'error']);

/** How far a recording has come, for another process that appends to it. */
export interface RecorderPosition {
  seq: number;
  connections: number;
  elapsedMs: number;
}

/** Numbers, times and redacts events, and hands each on as one line of JSON. */
export class Recorder {
  readonly #began: number;
  #seq: number;
  #connections: number;
  #characters = 0;

  constructor(
    readonly redactor: Redactor,
    readonly onLine: (line: string) => void,
    from: RecorderPosition = { seq: 0, connections: 0, elapsedMs: 0 },
  ) {
    this.#began = performance.now() - from.elapsedMs;
    this.#seq = from.seq;
    this.#connections = from.connections;
  }

  get position(): RecorderPosition {
    return { seq: this.#seq, connections: this.#connections, elapsedMs: performance.now() - this.#began };
  }

  nextConnection(): number {
    return ++this.#connections;
  }

  header(header: Header): void {
    this.onLine(this.#redactedLine(header, HEADER_PAYLOAD_FIELDS));
  }

  record(scenario: string, event: NewEvent): void {
    if (this.#characters > limits.recordingBytes && !STRUCTURAL_KINDS.has(event.kind)) {
      this.record(scenario, { kind: 'gap', reason: `the recording passed ${describeSize(limits.recordingBytes)}` });
      return;
    }
    const stamp = { seq: ++this.#seq, t: Math.round((performance.now() - this.#began) * 100) / 100, scenario };
    let line: string;
    try {
      line = this.#redactedLine({ ...stamp, ...event }, PAYLOAD_FIELDS);
    } catch (error) {
      const reason = this.redactor.text(`A ${event.kind} event could not be recorded: ${messageOf(error)}`);
      line = JSON.stringify({ ...stamp, kind: 'error', reason });
    }
    this.#characters += line.length;
    this.onLine(line);
  }

  #redactedLine(event: object, fields: readonly string[]): string {
    const line = JSON.stringify(event);
    if (!this.redactor.mayHoldSecret(line)) return line;
    const copy: JsonObject = JSON.parse(line);
    const secrets: SecretNote[] = [...((event as NewEvent).secrets ?? [])];
    for (const field of fields) {
      if (field in copy) copy[field] = this.redactor.value(copy[field] as Json, secrets, `/${field}`);
    }
    return JSON.stringify(secrets.length > 0 ? { ...copy, secrets: secrets.slice(0, 100) } : copy);
  }
}
