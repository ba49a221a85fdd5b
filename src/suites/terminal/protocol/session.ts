import { StringDecoder } from 'node:string_decoder';
import { type LineSettings, Pty, type PtyLaunch, type Replay, type Scope, type ScreenPicture } from 'wireproof';
import { EditorEcho } from './editor-echo.ts';
import { EscapeJoiner, plainText } from './escapes.ts';
import { Output } from './output.ts';
import { Screen } from './screen.ts';
import { asksForSecret, maskSecrets } from './secrets.ts';
import { Transcript } from './transcript.ts';

const TERMINAL_ENV = { TERM: 'xterm-256color', COLORTERM: 'truecolor' };
/** A shorter answer, such as y, is not taken for a secret unless it is marked as one. */
const SHORTEST_GUESSED_SECRET = 4;
/** A program that asks and asks without reading the answers gets no more of them. */
const MAX_UNREAD_REPLY_BYTES = 64 * 1024;

const FIRST_CHARACTERS = 64;

/** One program on one terminal, seen three ways: as a stream, as a screen and as a transcript. */
export class Session {
  readonly output: Output = new Output();
  readonly screen: Screen;
  /** Called after every change in the output, the input or the life of the program. */
  onChange: () => void = () => {};
  /** Called whenever the stream has grown. */
  onText: () => void = () => {};
  /** The first few characters that the program printed. */
  firstOutput = '';
  /** Sees the output as it arrives. */
  onOutput: (text: string, echo: boolean) => void = () => {};
  /** When output last arrived, by `performance.now()`. */
  lastOutputAt = 0;
  pty!: Pty;
  readonly #scope: Scope;
  readonly #transcript: Transcript;
  readonly #secrets = new Set<string>();
  readonly #decoders = { program: new StringDecoder(), echo: new StringDecoder() };
  readonly #joiner = new EscapeJoiner();
  #editor: EditorEcho | undefined;
  #recent = '';
  #secretLine: string | undefined;
  #wasHidden = false;

  static async open(scope: Scope, launch: PtyLaunch, { answerQueries = true } = {}): Promise<Session> {
    const session = new Session(scope, launch, answerQueries);
    session.pty = await Pty.launch(
      scope,
      { ...launch, env: { ...TERMINAL_ENV, ...launch.env } },
      {
        output: (bytes, echo) => scope.guard(() => session.#read(bytes, echo)),
        changed: () => scope.guard(() => session.#changed()),
      },
    );
    return session;
  }

  private constructor(scope: Scope, { columns, rows }: PtyLaunch, answerQueries: boolean) {
    this.#scope = scope;
    this.#transcript = new Transcript(columns, rows);
    this.screen = new Screen(columns, rows, (reply) => {
      if (answerQueries && this.pty.unsentBytes < MAX_UNREAD_REPLY_BYTES) this.pty.write(Buffer.from(reply));
    });
  }

  /** Keeps a value out of everything that is saved or shown. */
  hide(secret: string): void {
    for (const line of secret.split(/[\r\n]+/).filter(Boolean)) {
      this.#secrets.add(line);
      this.#scope.secret(line);
    }
  }

  withoutSecrets(text: string): string {
    return this.#scope.redactor.text(maskSecrets([text], this.#secrets).join(''));
  }

  /** Whether text typed now looks like an answer to a request for a secret, in which case its line is hidden. */
  noticeSecret(text: string): boolean {
    const line = this.pty.settings();
    const hidden = line.lineMode && !line.echo;
    const lastLine = plainText(this.#recent).trimEnd().split('\n').at(-1) ?? '';
    // A program that keeps echo off for good is not asking for a password each time.
    if ((hidden && !this.#wasHidden) || asksForSecret(lastLine)) this.#secretLine ??= '';
    this.#wasHidden = hidden;
    if (this.#secretLine === undefined) return false;
    const [answer = '', ...after] = (this.#secretLine + text).split(/[\r\n]/);
    this.#secretLine = after.length > 0 ? undefined : answer;
    if (plainText(answer).length >= SHORTEST_GUESSED_SECRET) this.hide(plainText(answer));
    return true;
  }

  /** `editedLine` is text that a line editor may repeat. */
  type(bytes: Buffer, editedLine?: string): void {
    // Earlier output must not be taken for the echo of this input.
    this.pty.drain();
    this.#releaseEditor();
    if (editedLine && isRaw(this.pty.settings())) this.#editor = new EditorEcho(editedLine);
    this.#transcript.add('i', bytes.toString(), bytes.length);
    this.pty.write(bytes);
  }

  resize(columns: number, rows: number): void {
    this.pty.drain();
    this.screen.resize(columns, rows);
    this.#transcript.add('r', `${columns}x${rows}`);
    this.pty.resize(columns, rows);
  }

  picture(): ScreenPicture {
    const picture = this.screen.picture();
    const runs = picture.rows.flat();
    const masked = maskSecrets(
      runs.map((run) => run.text),
      this.#secrets,
    );
    for (const [index, run] of runs.entries()) run.text = this.#scope.redactor.text(masked[index] ?? '');
    return picture;
  }

  replay(): Replay {
    return this.#transcript.replay(this.#secrets, this.#scope.redactor);
  }

  #read(bytes: Buffer, echo: boolean): void {
    const text = this.#decoders[echo ? 'echo' : 'program'].write(bytes);
    if (text === '') return;
    this.onOutput(text, echo);
    if (!echo && this.firstOutput.length < FIRST_CHARACTERS) this.firstOutput += text.slice(0, FIRST_CHARACTERS);
    this.lastOutputAt = performance.now();
    this.#recent = (text.length < 200 ? this.#recent + text : text).slice(-200);
    this.#transcript.add('o', text);
    this.screen.feed(echo ? text : this.#joiner.whole(text), echo);
    const pieces = echo || !this.#editor ? [{ raw: text, echo }] : this.#editor.read(text);
    if (!pieces) return;
    if (!echo) this.#editor = undefined;
    this.#addToStream(pieces);
  }

  #releaseEditor(): void {
    const pieces = this.#editor?.release();
    this.#editor = undefined;
    if (pieces) this.#addToStream(pieces);
  }

  #addToStream(pieces: { raw: string; echo: boolean }[]): void {
    for (const { raw, echo } of pieces) this.output.add(raw, echo);
    this.onText();
  }

  #changed(): void {
    if (this.pty.closed) this.#releaseEditor();
    this.onChange();
  }
}

const isRaw = (line: LineSettings): boolean => !line.echo && !line.lineMode;
