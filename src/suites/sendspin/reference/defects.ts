import { OPENING_DEFECTS } from './opening-defects.ts';
import { PAIRING_DEFECTS } from './pairing-defects.ts';
import { ROLE_DEFECTS } from './role-defects.ts';
import { TRANSPORT_DEFECTS } from './transport-defects.ts';

export const DEFECTS = { ...OPENING_DEFECTS, ...PAIRING_DEFECTS, ...ROLE_DEFECTS, ...TRANSPORT_DEFECTS };
export type DefectName = keyof typeof DEFECTS;
