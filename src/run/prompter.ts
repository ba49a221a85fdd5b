import type { Scope } from './scope.ts';

export interface Question {
  /** Names the question in the recording, for the checks that read its answer. */
  id: string;
  text: string;
  /** Shown for `?`. */
  help?: string;
  /** Run for `r`, for instance to play a sound again. */
  repeat?(): unknown;
}

/** Whoever answers. `line` gives undefined when no more input will come. */
export interface Person {
  /** With `auto`, questions take their unattended answers. With `absent`, all are skipped. */
  readonly presence: 'present' | 'auto' | 'absent';
  say(text: string): void;
  line(prompt: string, options: { hidden?: boolean; signal: AbortSignal }): Promise<string | undefined>;
}

/** The body of the `person` observation that each question leaves. */
export type PersonAnswer = {
  id: string;
  question: string;
  /** Null when skipped or unsure. */
  answer: string | boolean | null;
  by: Person['presence'];
};

interface Form<Answer> {
  keys: string;
  /** Null is a valid way to give no answer; undefined asks again. */
  read(line: string): Answer | null | undefined;
  unattended?: Answer;
  secret?: boolean;
}

const yesOrNo = (line: string): boolean | undefined =>
  /^y(es)?$/i.test(line) ? true : /^no?$/i.test(line) ? false : undefined;

/** A scenario's only way to a person. Every method gives undefined when the question was skipped. */
export class Prompter {
  constructor(
    readonly scope: Scope,
    readonly person: Person,
  ) {}

  /** Asks the person to do something, and waits until they have. */
  instruct(question: Question): Promise<true | undefined> {
    return this.#ask<true>(question, {
      keys: 'Enter when done',
      read: (line) => line === '' || undefined,
      unattended: true,
    });
  }

  /** Asks what only a person can see or hear, so it has no unattended answer. */
  reportCheck(question: Question): Promise<boolean | undefined> {
    const read = (line: string): boolean | null | undefined => (/^u(nsure)?$/i.test(line) ? null : yesOrNo(line));
    return this.#ask(question, { keys: 'y, n, u for unsure', read });
  }

  askText(question: Question & { secret?: boolean }): Promise<string | undefined> {
    return this.#ask(question, { keys: 'type it', read: (line) => line || undefined, secret: question.secret });
  }

  askChoice(question: Question & { choices: readonly string[]; unattended?: string }): Promise<string | undefined> {
    const { choices, unattended } = question;
    const text = [
      question.text,
      ...choices.map((choice, index) => `  ${index + 1}. ${choice.replaceAll('\n', ' ')}`),
    ].join('\n');
    return this.#ask(
      { ...question, text },
      { keys: `1 to ${choices.length}`, read: (line) => choices[Number(line) - 1], unattended },
    );
  }

  confirm(question: Question & { unattended?: boolean }): Promise<boolean | undefined> {
    return this.#ask(question, { keys: 'y, n', read: yesOrNo, unattended: question.unattended });
  }

  async #ask<Answer extends string | boolean>(question: Question, form: Form<Answer>): Promise<Answer | undefined> {
    const by = this.person.presence;
    const answer = by === 'auto' ? form.unattended : await this.#converse(question, form);
    if (form.secret && typeof answer === 'string') this.scope.secret(answer);
    const recorded = form.secret && answer !== undefined ? '(secret)' : (answer ?? null);
    this.scope.observe('person', {
      id: question.id,
      question: question.text,
      answer: recorded,
      by,
    } satisfies PersonAnswer);
    return answer;
  }

  async #converse<Answer>(question: Question, form: Form<Answer>): Promise<Answer | undefined> {
    const say = (text: string): void => this.person.say(this.scope.redactor.text(text));
    const leaving = new AbortController();
    try {
      say(question.text);
      for (;;) {
        const typed = this.person.line(`${form.keys}; s skip, r repeat, ? help`, {
          hidden: form.secret,
          signal: leaving.signal,
        });
        const line = (await this.scope.wait('the person', typed, { timeoutMs: Number.POSITIVE_INFINITY }))?.trim();
        if (line === undefined || line.toLowerCase() === 's') return undefined;
        if (line === '?') {
          say(question.help ?? 'Skip if you cannot tell. A skipped question never counts as a pass.');
        } else if (line.toLowerCase() === 'r') {
          await question.repeat?.();
          say(question.text);
        } else {
          const answer = form.read(line);
          if (answer !== undefined) return answer ?? undefined;
        }
      }
    } finally {
      leaving.abort();
    }
  }
}

export function unattendedPerson(presence: 'auto' | 'absent'): Person {
  return { presence, say: () => {}, line: async () => undefined };
}
