import { at, isObject } from '../../suites/mcp/protocol/jsonrpc.ts';
import { endOfValidJson } from '../json-check.ts';
import { trailingObject, withoutNulls } from '../json-text.ts';
import { type Frame, type InvalidFrame, idAt, parseFrame, type RequestId } from '../kernel/frame.ts';

/** Some serialisers write null for a member that should be absent, and peers put up with it, so the host mends it. */
export function parseTolerantly(text: string): Frame | InvalidFrame {
  const frame = parseFrame(text);
  if (frame.kind !== 'invalid' || !isObject(frame.value)) return frame;
  const mended = parseFrame(withoutNulls(text, ['params', 'result', 'error']));
  return mended.kind === 'invalid' ? frame : mended;
}

/**
 * Finds the frames in a line that is not JSON. Text printed without a newline ends up in front of the next frame, and
 * text from another thread can come between a frame and its newline.
 */
export function framesAmidText(text: string, isEcho: (frame: Frame) => boolean): { frames: Frame[]; stray: string } {
  const frameIn = (source: string): Frame | undefined => {
    const frame = parseTolerantly(source);
    return frame.kind === 'invalid' || isEcho(frame) ? undefined : frame;
  };
  const frames: Frame[] = [];
  let stray = text;
  for (let span = trailingObject(stray); span; span = trailingObject(stray)) {
    const frame = frameIn(stray.slice(span.start, span.end));
    if (!frame) break;
    frames.push(frame);
    stray = stray.slice(0, span.start);
  }
  const first = frameIn(stray.slice(0, Math.max(0, endOfValidJson(stray, 0))));
  if (!first) return { frames: frames.reverse(), stray };
  return { frames: [first, ...frames.reverse()], stray: stray.slice(endOfValidJson(stray, 0)) };
}

/** What a line that cannot be forwarded was meant to be, so that nobody waits for it in vain. */
export interface Intent {
  id: RequestId | undefined;
  kind: 'call' | 'response' | 'unknown';
}

const SCALAR = String.raw`(?:"(?:[^"\\]|\\.){0,200}"|-?\d{1,100})`;
const MEMBER = String.raw`"\w+"\s*:\s*${SCALAR}`;
const LEADING_MEMBERS = new RegExp(String.raw`^\s*\{\s*((?:${MEMBER}\s*,\s*){0,3})"(result|error|params)"\s*:`);
const TRAILING_MEMBERS = new RegExp(String.raw`[}\]l]\s*((?:,\s*${MEMBER}\s*){1,3})\}\s*$`);

/** Reads the short members before and after the payload, which is all there is to go by when the middle is unusable. */
export function intentOfEnds(head: string, tail: string): Intent {
  const [, leading, payload] = LEADING_MEMBERS.exec(head) ?? [];
  if (!payload) return { id: undefined, kind: 'unknown' };
  const text = `{${leading}"":0${TRAILING_MEMBERS.exec(tail)?.[1] ?? ''}}`;
  const frame = parseFrame(text);
  const id = frame.kind === 'invalid' ? idAt(text, frame.value, 'id') : 'id' in frame ? frame.id : undefined;
  return { id, kind: payload === 'params' ? 'call' : 'response' };
}

export function intentOfText(text: string): Intent {
  return intentOfEnds(text.slice(0, 1000), text.slice(-1000));
}

export function intentOf({ text, value }: InvalidFrame): Intent {
  if (value === undefined) return intentOfText(text);
  const has = (key: string): boolean => at(value, key) !== undefined;
  const answers = has('result') || has('error');
  return { id: idAt(text, value, 'id'), kind: has('method') ? 'call' : answers ? 'response' : 'unknown' };
}
