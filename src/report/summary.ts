import { plural, printable, printableLines } from '../data/text.ts';
import { VERDICTS, type Verdict } from '../judge/check.ts';
import type { Exploration } from '../judge/exploration.ts';
import type { CheckResult } from '../judge/tally.ts';
import { findingLines } from './finding-text.ts';
import type { Report } from './report.ts';

export type Style = 'bold' | 'dim' | 'red' | 'yellow' | 'green' | 'magenta';
export type Paint = (style: Style, text: string) => string;

const COLOURS: Record<Verdict, Style> = {
  TOOL_ERROR: 'magenta',
  FAIL: 'red',
  WARN: 'yellow',
  PASS: 'green',
  SKIPPED: 'dim',
  'N/A': 'dim',
};
const FINDINGS_SHOWN = 3;
const IDS_SHOWN = 6;

export function countsText({ summary, checks }: Report): string {
  const shown = VERDICTS.filter((verdict) => summary[verdict] > 0 || verdict === 'PASS' || verdict === 'FAIL');
  const countOf = (verdict: Verdict): string => {
    const known = checks.filter((check) => check.known && check.verdict === verdict).length;
    return `${summary[verdict]} ${verdict}${known > 0 ? ` (${known} known)` : ''}`;
  };
  return shown.map(countOf).join(', ');
}

export function explorationText({ model, cases, stepsTaken, states, steps, reached }: Exploration): string {
  const pairs = Object.values(reached).flatMap((counts) => Object.values(counts).filter(Boolean)).length;
  return `Model ${model}: ${plural(cases, 'explored sequence')}, ${plural(stepsTaken, 'step')}, ${pairs} of ${states.length * steps.length} state and step pairs reached.`;
}

export function shrunkText({ check, reproduced, originalSteps, steps, file }: Exploration['failures'][number]): string {
  return reproduced
    ? `${check} shrank from ${originalSteps} to ${plural(steps.length, 'step')}: ${file}`
    : `${check} was not reproducible on a fresh subject. The steps that showed it: ${file}`;
}

/** The checks with findings, worst first. */
export function troubled({ checks }: Report): CheckResult[] {
  return checks
    .filter(({ findings }) => findings.length > 0)
    .sort((a, b) => VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict));
}

function checkBlock(check: CheckResult, paint: Paint): string[] {
  const heading = `${paint(COLOURS[check.verdict], check.verdict)} ${paint('bold', printable(check.id))} ${printable(check.title)}`;
  if (check.known) return [`${heading} ${paint('dim', '(known: in the baseline)')}`, ''];
  const [first, ...others] = check.findings;
  const lines = (first ? findingLines(check, first) : []).map(
    ([label, text]) => `  ${paint('dim', label.padEnd(9))}${text.startsWith('▶') ? paint('red', text) : text}`,
  );
  for (const { message, group } of others.slice(0, FINDINGS_SHOWN - 1)) {
    lines.push(`  ${paint('dim', 'Also     ')}${printable(group ? `${group}: ${message}` : message)}`);
  }
  const more = Math.max(0, check.findings.length - FINDINGS_SHOWN) + (check.moreFindings ?? 0);
  return [heading, ...lines, ...(more > 0 ? [paint('dim', `           and ${more} more`)] : []), ''];
}

function skippedLines({ checks }: Report, paint: Paint): string[] {
  const byReason = new Map<string, string[]>();
  for (const { id, verdict, reason = '' } of checks) {
    if (verdict === 'SKIPPED') byReason.get(reason)?.push(id) ?? byReason.set(reason, [id]);
  }
  return [...byReason].flatMap(([reason, ids]) => {
    const more = ids.length > IDS_SHOWN ? ` and ${ids.length - IDS_SHOWN} more` : '';
    return [
      `${paint('dim', 'SKIPPED')} ${printable(ids.slice(0, IDS_SHOWN).join(', '))}${more}`,
      `  ${paint('dim', 'Why      ')}${printable(reason)}`,
    ];
  });
}

/** What the terminal shows when a run ends. The gravest findings come last, next to the prompt. */
export function summaryText(report: Report, paint: Paint = (_style, text) => text): string {
  const skipped = skippedLines(report, paint);
  const remarks = [
    ...report.notes,
    ...report.exploration.flatMap((model) => [explorationText(model), ...model.failures.map(shrunkText)]),
  ];
  const problems = report.problems.flatMap((problem) =>
    printableLines(problem).map((line, index) => paint('red', index && !line.startsWith('│') ? `│ ${line}` : line)),
  );
  const outcome = report.exitCode === 0 ? paint('green', 'Passed') : paint('red', 'Failed');
  return [
    `${paint('bold', `wireproof ${printable(report.suite)}`)} on ${printable(report.subject.name)}`,
    '',
    ...skipped,
    ...(skipped.length > 0 ? [''] : []),
    ...troubled(report)
      .reverse()
      .flatMap((check) => checkBlock(check, paint)),
    ...remarks.map(printable),
    ...problems,
    `${paint('bold', outcome)}: ${countsText(report)} ${paint('dim', `(${(report.durationMs / 1000).toFixed(1)} s, seed ${report.seed})`)}`,
    ...(report.outputDir ? [`Report: ${printable(report.outputDir.replace(/\/$/, ''))}/report.html`] : []),
    '',
  ].join('\n');
}
