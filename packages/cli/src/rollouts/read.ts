import type { Rollout } from "@slipway/api/analysis";
import { following, requirePresent, type Snapshot } from "../follow.ts";
import type { Session } from "../session.ts";

export type RolloutSnapshot = Snapshot<Rollout>;

export async function fetchRollout({ rollouts, namespace }: Session, name: string): Promise<Rollout> {
  return requirePresent((await rollouts.getRollout({ namespace, name })).rollout);
}

export function follow(
  { rollouts, namespace }: Session,
  name: string,
  signal?: AbortSignal,
): AsyncGenerator<RolloutSnapshot> {
  return following(
    (options) => rollouts.watchRollout({ namespace, name }, options),
    ({ rollout }) => rollout,
    signal,
  );
}
