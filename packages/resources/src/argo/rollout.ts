import { z } from "zod";
import { podTemplateSchema } from "../layouts/schemas.ts";
import { checked, type Described, int32, labelSelector, optionals, time } from "../schema.ts";
import { strategy, strategyWith } from "./rollout-strategies.ts";

const string = z.string();

const workloadRef = optionals({
  apiVersion: string.describe("The API version of the workload, such as `apps/v1`."),
  kind: string.describe("The kind of the workload: `Deployment`, `ReplicaSet` or `PodTemplate`."),
  name: string.describe("The name of the workload, in the Rollout's namespace."),
  scaleDown: string.describe(
    "When Slipway scales the Deployment down: `never`, `onsuccess` (once the Rollout is Healthy) or `progressively` (as the Rollout's pods become available). Defaults to `never`.",
  ),
});

const runHistory = optionals({
  successfulRunHistoryLimit: int32.describe(
    "How many to keep of those that ended as Successful. Defaults to `5`.",
  ),
  unsuccessfulRunHistoryLimit: int32.describe(
    "How many to keep of those that ended as Failed, Error or Inconclusive. Defaults to `5`.",
  ),
});

const rolloutSpec = optionals({
  replicas: int32.describe("How many pods to run. Leave it out if an autoscaler sets it. Defaults to `1`."),
  // Under another selector, the Rollout would lose the ReplicaSets that serve.
  selector: checked(labelSelector, {
    rule: "self == oldSelf",
    message: ".spec.selector is immutable",
  }).describe(
    "Chooses the Rollout's pods. It must match the pod template's labels, and cannot be changed. With `workloadRef`, it can come from the workload.",
  ),
  template: podTemplateSchema.describe(
    "The pods to run. Each change creates a revision and starts an update. Leave it out if you use `workloadRef`.",
  ),
  workloadRef: workloadRef.describe(
    "Takes the pod template from another object, usually a Deployment. A change to that object's template starts an update.",
  ),
  strategy,
  minReadySeconds: int32.describe(
    "How many seconds a pod must be ready before it counts as available. Defaults to `0`.",
  ),
  revisionHistoryLimit: int32.describe(
    "How many old ReplicaSets to keep, with their AnalysisRuns. Defaults to `10`.",
  ),
  paused: z
    .boolean()
    .describe(
      "Holds the update where it is. The Rollout still follows `replicas`, and can still be aborted. Defaults to `false`.",
    ),
  progressDeadlineSeconds: int32.describe(
    "How many seconds an update may make no progress before the Rollout is Degraded. Pauses and waits for analysis do not count. Defaults to `600`.",
  ),
  progressDeadlineAbort: z
    .boolean()
    .describe("Also aborts an update that passes `progressDeadlineSeconds`. Defaults to `false`."),
  restartAt: time.describe(
    "From this time on, Slipway evicts the pods that were created before it, a few at a time. `slipway restart` sets this field.",
  ),
  rollbackWindow: optionals({
    revisions: int32.describe("How many of the latest revisions you can return to in this way."),
  }).describe("Lets a return to a recent revision that has been stable skip the steps, pauses and analysis."),
  analysis: runHistory.describe(
    "How many finished AnalysisRuns and Experiments Slipway keeps for the Rollout.",
  ),
});

/** The whole schema. The routers' part is passed in, because their package depends on this one. */
export function rolloutSpecWith(routers: z.ZodRawShape): z.ZodType {
  return rolloutSpec
    .extend({ strategy: strategyWith(routers).optional() })
    .describe("The pods to run, and how to release each new version of them.");
}

export type WorkloadRef = Described<typeof workloadRef>;
export type RolloutSpec = Described<typeof rolloutSpec>;
