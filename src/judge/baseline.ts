import * as v from 'valibot';
import { suggestion } from '../data/text.ts';
import { loadUserFile } from '../data/user-file.ts';
import { isFailure } from './check.ts';
import type { CheckResult } from './tally.ts';

const BASELINE_FORMAT = 1;

export interface KnownFailure {
  id: string;
  /** One server of a configuration, or one version. All, unless given. */
  group?: string;
  reason?: string;
}

const entry = v.strictObject({ id: v.string(), group: v.optional(v.string()), reason: v.optional(v.string()) });
const baselineFile = v.strictObject({
  format: v.literal(BASELINE_FORMAT),
  known: v.nullable(v.array(v.union([v.string(), entry]))),
});

export async function readBaseline(file: string): Promise<KnownFailure[]> {
  const { known } = await loadUserFile(file, baselineFile);
  return (known ?? []).map((item) => (typeof item === 'string' ? { id: item.trim() } : item));
}

/** The groups in which a check failed, or `[undefined]` where it failed outside any, which only a whole entry covers. */
function failingGroups({ verdict, groups = {}, findings }: CheckResult): (string | undefined)[] {
  if (!isFailure(verdict)) return [];
  const named = Object.keys(groups).filter((group) => isFailure(groups[group]));
  const ungrouped = named.length === 0 || findings.some((finding) => isFailure(finding.verdict) && !finding.group);
  return ungrouped ? [undefined] : named;
}

const covers = (known: KnownFailure, id: string, group: string | undefined): boolean =>
  known.id === id && (known.group === undefined || known.group === group);

/** Why an entry no longer belongs in the baseline, if it does not. */
function staleness({ id, group }: KnownFailure, checks: readonly CheckResult[]): string | undefined {
  const check = checks.find((candidate) => candidate.id === id);
  if (!check) {
    const ids = checks.map((candidate) => candidate.id);
    return `The baseline lists ${id}, which this run does not have.${suggestion(id, ids)}`;
  }
  const verdict = group === undefined ? check.verdict : check.groups?.[group];
  if (verdict !== 'PASS' && verdict !== 'WARN') return undefined;
  return `${group === undefined ? id : `${id} in ${group}`} no longer fails: remove it from the baseline.`;
}

/**
 * Marks the checks whose failures are all known, and says which entries are stale. Only a whole run can tell: in a
 * part of one, the failure may lie in another part.
 */
export function applyBaseline(checks: CheckResult[], baseline: KnownFailure[], wholeRun: boolean): string[] {
  for (const check of checks) {
    const failing = failingGroups(check);
    if (failing.length > 0 && failing.every((group) => baseline.some((known) => covers(known, check.id, group))))
      check.known = true;
  }
  return wholeRun ? baseline.flatMap((known) => staleness(known, checks) ?? []) : [];
}

/** A baseline that accepts this run. Earlier entries that still hold are kept with their reasons. */
export function updatedBaseline(checks: CheckResult[], earlier: KnownFailure[], wholeRun: boolean): KnownFailure[] {
  const kept = earlier.filter((known) => !wholeRun || !staleness(known, checks));
  const fresh = checks
    .flatMap((check) => failingGroups(check).map((group) => ({ id: check.id, group, reason: check.title })))
    .filter(({ id, group }) => !kept.some((known) => covers(known, id, group)));
  return [...kept, ...fresh].sort((a, b) => a.id.localeCompare(b.id, 'en'));
}

export function baselineText(known: KnownFailure[]): string {
  return `${JSON.stringify({ format: BASELINE_FORMAT, known }, null, 2)}\n`;
}
