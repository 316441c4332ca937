import { controlledBy } from "@slipway/cluster";
import type { Event } from "@slipway/kube";
import type { Audience, Notifier } from "@slipway/notify";
import { AnalysisRun, Experiment, type Rollout } from "@slipway/resources";
import type { AnalysisContext } from "../../service/context.ts";
import { runsNamedBy } from "../../experiments/observe.ts";
import { hashSelector } from "../sets/queries.ts";
import { blamesAnalysis, messageFor } from "./message.ts";

export const ROLLOUT_AUDIENCE: Audience = {
  noun: "rollout",
  reasons: [
    ...["Pending", "Running", "Successful", "Failed", "Error", "Inconclusive"].map(
      (phase) => `AnalysisRun${phase}`,
    ),
    "ExperimentCreated",
    "InvalidSpec",
    "NewReplicaSetCreated",
    "ProgressDeadlineExceeded",
    "ReconciliationError",
    "ReplicaSetCreateError",
    "RolloutAborted",
    "RolloutCompleted",
    "RolloutNotCompleted",
    "RolloutPaused",
    "RolloutResumed",
    "RolloutStepCompleted",
    "RolloutUpdated",
    "ScalingReplicaSet",
    "SkipSteps",
    "TrafficRoutingError",
    "TrafficWeightUpdated",
  ],
};

/** The context for the Rollout reconciler, in which each Event is also sent to the Rollout's subscribers. */
export function announcingEvents(context: AnalysisContext, notifier: Notifier): AnalysisContext {
  const { cluster, events, log } = context;

  async function runsOf(rollout: Rollout): Promise<AnalysisRun[]> {
    try {
      const selector = hashSelector([rollout.status?.currentPodHash]);
      const experiments = await cluster.list(Experiment, { ...controlledBy(rollout), likely: { selector } });
      const likely = { selector, names: experiments.flatMap(runsNamedBy) };
      return await cluster.list(AnalysisRun, { ...controlledBy(rollout, ...experiments), likely });
    } catch (error) {
      log.warn({ err: error }, "a notification goes without its measurements");
      return [];
    }
  }

  function record(rollout: Rollout, event: Event): void {
    events.record(rollout, event);
    notifier.announce(rollout, event, async () =>
      messageFor(rollout, event, blamesAnalysis(event) ? await runsOf(rollout) : []),
    );
  }

  return { ...context, events: { record } };
}
