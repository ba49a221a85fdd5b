import { onFrame } from './recorded-frames.ts';
import type { ArkCheck } from './topics.ts';

/** Watches for a key that two hellos share. One hello alone shows nothing. */
export function freshKeys<Frame>(hello: string, keysOf: (frame: Frame) => string[]): ArkCheck['watch'] {
  return (on, verdict) => {
    const seen = new Set<string>();
    onFrame<Frame>(on, ({ frame, event }) => {
      const keys = keysOf(frame);
      const repeated = keys.find((key) => seen.has(key));
      if (keys.length > 0 && seen.size > 0) {
        verdict.expect(!repeated, () => ({
          message: `Two ${hello}s announced the same key.`,
          expected: 'a key never used before',
          actual: `the key ${repeated?.slice(0, 16)} again`,
          at: event,
        }));
      }
      for (const key of keys) seen.add(key);
    });
  };
}
