/** The other side's bytes break a rule of the protocol. Any other error is a fault of ours. */
export class Refusal extends Error {}

/** Runs a library call that throws on bad input, and names what was wrong with that input. */
export function refuseOnError<T>(reason: string, call: () => T): T {
  try {
    return call();
  } catch {
    throw new Refusal(reason);
  }
}

/** The result of reading the other side's bytes, with a refusal as a value. */
export function orRefusal<T>(read: () => T): T | Refusal {
  try {
    return read();
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}
