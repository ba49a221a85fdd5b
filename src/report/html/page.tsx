import { render } from 'preact-render-to-string';
import type { Judgement } from '../../judge/judge.ts';
import type { Report } from '../report.ts';
import { summaryText } from '../summary.ts';

export function reportHtml(report: Report, _judgement: Judgement): string {
  return `<!doctype html><meta charset="utf-8">${render(<pre>{summaryText(report)}</pre>)}`;
}
