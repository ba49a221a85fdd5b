import type { McpCheck } from '../rule.ts';
import { featureChecks } from './features.ts';
import { fetchingChecks } from './fetching.ts';
import { headerChecks } from './headers.ts';
import { httpChecks } from './http.ts';
import { lifecycleChecks } from './lifecycle.ts';
import { mannerChecks } from './manners.ts';
import { paginationChecks } from './pagination.ts';
import { progressChecks } from './progress.ts';
import { roundChecks } from './rounds.ts';
import { taskChecks } from './tasks.ts';
import { versioningChecks } from './versioning.ts';

export const clientChecks: McpCheck[] = [
  ...lifecycleChecks,
  ...versioningChecks,
  ...mannerChecks,
  ...httpChecks,
  ...headerChecks,
  ...paginationChecks,
  ...progressChecks,
  ...roundChecks,
  ...featureChecks,
  ...fetchingChecks,
  ...taskChecks,
];
