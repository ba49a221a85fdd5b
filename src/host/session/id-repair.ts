import type { RequestId } from '../kernel/frame.ts';
import type { SessionKernel } from '../kernel/kernel.ts';

/**
 * The requests in flight that a worker may mean by an id that none of them has. A server that parses JSON into doubles
 * rounds an id above 2^53, and some turn "7" into 7 or the reverse. Dropping such a response would hang the call.
 */
export function requestsResembling(kernel: SessionKernel, id: RequestId): RequestId[] {
  const inFlight = (other: RequestId): boolean => kernel.pendingRequest(other)?.knowledge === 'in-flight';
  const retyped = id.startsWith('"') ? id.slice(1, -1) : `"${id}"`;
  if (inFlight(retyped)) return [retyped];
  const rounded = Number(id);
  if (!(Math.abs(rounded) > Number.MAX_SAFE_INTEGER)) return [];
  return [...kernel.pendingRequests()]
    .map(({ frame }) => frame.id)
    .filter((other) => Number(other) === rounded && inFlight(other));
}
