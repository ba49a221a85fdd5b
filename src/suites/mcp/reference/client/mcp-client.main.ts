// Usage: mcp-client URL-OR-COMMAND [DEFECT-OR-VARIANT]
import { clientDefects, clientVariants } from './defects.ts';
import { runClient } from './tour.ts';

const [target = '', name = ''] = process.argv.slice(2);
await runClient(target, clientDefects.get(name) ?? clientVariants.get(name));
