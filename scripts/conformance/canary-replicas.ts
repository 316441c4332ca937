import { isAtDesiredCounts, limitsOf, nextSizes, type SizingInput } from "@slipway/analysis/arithmetic";
import { z } from "zod";

const counts = z
  .object({ spec: z.int(), current: z.int(), available: z.int() })
  .transform(({ spec, current, available }) => ({ size: spec, pods: current, available }));

const line = z.object({
  in: z.object({
    replicas: z.int().default(1),
    canary: z.looseObject({}),
    status: z.looseObject({}),
    newRS: counts.nullable(),
    stableRS: counts.nullable(),
    otherRSs: z.array(counts),
  }),
  out: z.looseObject({}),
});

/** Runs one line of `canary-replicas.jsonl` through the production arithmetic. Throws if the line is malformed. */
export function checkCanaryReplicas(vector: unknown): { actual: unknown; expected: unknown } {
  const { in: given, out } = line.parse(vector);
  const input: SizingInput = {
    replicas: given.replicas,
    canary: given.canary,
    status: given.status,
    latest: given.newRS ?? undefined,
    stable: given.stableRS ?? undefined,
    others: given.otherRSs,
  };
  const { surge, unavailable } = limitsOf(input.canary, input.replicas);
  const actual = {
    ...nextSizes(input),
    maxSurge: surge,
    maxUnavailable: unavailable,
    atDesired: isAtDesiredCounts(input),
  };
  return { actual, expected: out };
}
