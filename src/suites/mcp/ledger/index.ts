import { authorizationRequirements } from './authorization.ts';
import { baseRequirements } from './base.ts';
import { clientFeatureRequirements } from './client-features.ts';
import { lifecycleRequirements } from './lifecycle.ts';
import type { Requirement } from './requirement.ts';
import { serverFeatureRequirements } from './server-features.ts';
import { serverUtilityRequirements } from './server-utilities.ts';
import { taskRequirements } from './tasks.ts';
import { transportRequirements } from './transports.ts';
import { utilityRequirements } from './utilities.ts';

/** The specification's requirements in our own words. The list, and what it says can be seen, is model-labelled. */
export const ledger: Requirement[] = [
  ...baseRequirements,
  ...lifecycleRequirements,
  ...transportRequirements,
  ...utilityRequirements,
  ...taskRequirements,
  ...serverFeatureRequirements,
  ...serverUtilityRequirements,
  ...clientFeatureRequirements,
  ...authorizationRequirements,
];
