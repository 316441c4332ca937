// Test code is not type-checked, so this says what `npm run conformance` may rely on.

/** Starts the servers that the lines of `kargo-promotions.jsonl` need, and runs each line that it is given. */
export function startChecker(): Promise<{
  readonly check: (vector: unknown) => Promise<{ actual: unknown; expected: unknown }>;
  readonly close: () => Promise<void>;
}>;
