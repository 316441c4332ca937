import type { Rollout } from "@slipway/api/analysis";
import type { RolloutSession } from "../direct.ts";
import { following, requirePresent, type Snapshot } from "../follow.ts";

export type RolloutSnapshot = Snapshot<Rollout>;

/** Finds a way to the Rollouts, and runs `work` on it. */
export type Connect = (work: (session: RolloutSession) => Promise<void>) => Promise<void>;

export async function fetchRollout({ rollouts, namespace }: RolloutSession, name: string): Promise<Rollout> {
  return requirePresent((await rollouts.getRollout({ namespace, name })).rollout);
}

export function follow(
  { rollouts, namespace }: RolloutSession,
  name: string,
  signal?: AbortSignal,
): AsyncGenerator<RolloutSnapshot> {
  return following(
    (options) => rollouts.watchRollout({ namespace, name }, options),
    ({ rollout }) => rollout,
    signal,
  );
}
