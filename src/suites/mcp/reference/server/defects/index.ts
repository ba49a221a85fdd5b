import { before, defect, type ServerDefect } from '../defect.ts';

export const DEFECTS: ServerDefect[] = [
  defect(
    'stdout-banner',
    'mcp.stdio.only-messages',
    'Prints a banner on stdout.',
    before('initialize', 'Server ready'),
  ),
];
