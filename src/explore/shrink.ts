import type { Json } from '../data/json.ts';
import type { Model } from './model.ts';

export interface ShrinkBudget {
  attempts: number;
  milliseconds: number;
}

/**
 * For as long as the failure stays: removes runs of steps, halving their length, takes a shorter way to the state that
 * the first steps reach, and simplifies single steps.
 */
export async function shrink<Step extends Json>(
  original: readonly Step[],
  stillFails: (steps: Step[]) => Promise<boolean>,
  { simplify, shortestWayTo = {} }: Pick<Model<Step>, 'simplify' | 'shortestWayTo'>,
  budget: ShrinkBudget,
): Promise<Step[]> {
  const deadline = performance.now() + budget.milliseconds;
  const tried = new Set([JSON.stringify(original)]);
  let best = [...original];
  const adopt = async (candidate: Step[]): Promise<boolean> => {
    const key = JSON.stringify(candidate);
    if (tried.has(key) || tried.size > budget.attempts || performance.now() > deadline) return false;
    tried.add(key);
    if (!(await stillFails(candidate))) return false;
    best = candidate;
    return true;
  };

  for (let before: Step[] | undefined; before !== best; ) {
    before = best;
    for (let run = Math.ceil(best.length / 2); run >= 1; run = run > 4 ? Math.ceil(run / 2) : run - 1) {
      // From the end, since the steps after the failure are the surest to go. Short runs slide, to catch pairs.
      for (let end = best.length; end > 0; ) {
        const removed = await adopt(best.toSpliced(Math.max(0, end - run), Math.min(run, end)));
        end -= removed || run > 3 ? run : 1;
      }
    }
    // A roundabout way to a state often has no step that can go alone.
    for (const way of Object.values(shortestWayTo)) {
      for (let replaced = best.length; replaced > way.length; replaced--) {
        if (await adopt([...way, ...best.slice(replaced)])) break;
      }
    }
    for (const index of best.keys()) {
      for (const simpler of simplify?.(best[index] as Step) ?? []) if (await adopt(best.with(index, simpler))) break;
    }
  }
  return best;
}
