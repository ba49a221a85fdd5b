export interface ShrinkBudget {
  attempts: number;
  milliseconds: number;
}

export const SHRINK_BUDGET: ShrinkBudget = { attempts: 400, milliseconds: 30_000 };

/** Removes runs of steps, halving their length, then simplifies single steps, for as long as the failure stays. */
export async function shrink<Step>(
  original: readonly Step[],
  stillFails: (steps: Step[]) => Promise<boolean>,
  simplify: (step: Step) => Step[] = () => [],
  budget = SHRINK_BUDGET,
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
    for (const index of best.keys()) {
      for (const simpler of simplify(best[index] as Step)) if (await adopt(best.with(index, simpler))) break;
    }
  }
  return best;
}
