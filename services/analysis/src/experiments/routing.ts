import type { RolloutStatus } from "@slipway/resources";

/** The pods that a Rollout may be sending requests to. */
export interface Routing {
  readonly hashes: readonly string[];
  /** The current step's Experiment. A weight is routed before it is stored, so any of its pods may be getting requests. */
  readonly experiment: string | undefined;
}

export function routingOf({ canary, phase }: RolloutStatus = {}): Routing {
  const { weights, currentExperiment } = canary ?? {};
  return {
    hashes: (weights?.additional ?? []).flatMap(({ weight, podTemplateHash }) =>
      weight && podTemplateHash ? [podTemplateHash] : [],
    ),
    // A paused step may wait for days, and must not keep the pods of an Experiment that has ended.
    experiment: weights && phase !== "Paused" ? currentExperiment : undefined,
  };
}
