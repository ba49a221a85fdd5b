/** Settings for a property test: the same quick cases each time, unless the environment asks for others or more. */
export const seeded = (numRuns = 300) => ({
  seed: Number(process.env.WIREPROOF_PROPERTY_SEED ?? 1),
  numRuns: numRuns * Number(process.env.WIREPROOF_PROPERTY_TIMES ?? 1),
});
