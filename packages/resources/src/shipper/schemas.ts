import { z } from "zod";
import {
  conditionFields,
  type Described,
  int32,
  lastTransitionTime,
  observedGeneration,
  optionals,
} from "../schema.ts";

const string = z.string();

const { type, status, reason, message } = conditionFields;
const condition = optionals({ lastTransitionTime, reason, message }).extend({ type, status });

const clusterName = string.describe("The name of a Cluster object.");

const clusterWeight = z.object({
  name: clusterName,
  weight: z
    .uint32()
    .describe(
      "The release's weight, relative to the weights of the app's other releases in this cluster. Any weight above 0 gets at least one pod.",
    ),
});

export const trafficTargetSpec = z
  .object({
    clusters: z
      .array(clusterWeight)
      .describe(
        "The release's weight in each cluster. Removing an entry leaves its pods' labels as they are, so set the weight to 0 first.",
      ),
  })
  .describe("The share of the app's requests that this release should get.");

const clusterTraffic = z.object({
  name: clusterName,
  achievedTraffic: z
    .int()
    .describe(
      "The weight that the release has reached: its ready, enabled pods as a share of all the app's pods, multiplied by the total weight.",
    ),
  conditions: z
    .array(condition)
    .optional()
    .describe(
      "`Operational` says whether Slipway can work in this cluster. `Ready` says whether the release has its target number of ready endpoints there.",
    ),
});

export const trafficTargetStatus = optionals({
  observedGeneration,
  conditions: z
    .array(condition)
    .describe(
      "`Operational` says whether the app's TrafficTargets are valid. `Ready` says whether every cluster is ready.",
    ),
  clusters: z.array(clusterTraffic).describe("The state of the release in each cluster."),
}).describe("How far the weights have been met. Slipway writes this.");

const IGNORED = "Not supported: Slipway does not schedule releases, so it ignores this field.";

export const clusterSpec = optionals({
  capabilities: z.array(string).describe(IGNORED),
  scheduler: optionals({
    unschedulable: z.boolean().describe(IGNORED),
    weight: int32.describe(IGNORED),
    identity: string.describe(IGNORED),
  }).describe(IGNORED),
})
  .extend({
    apiMaster: string.describe(
      "The HTTPS URL of the cluster's API server. Slipway sends the Cluster's credentials to this address.",
    ),
    region: string.describe("The cluster's region. `kubectl get` shows it, and it has no other effect."),
  })
  .describe("Where the cluster is.");

export const clusterStatus = optionals({
  inService: z.boolean().describe("Not supported: Slipway neither reads nor writes this field."),
}).describe(
  "Slipway writes no status for a Cluster. Each TrafficTarget's status says whether its clusters can be reached.",
);

export type TrafficCondition = Described<typeof condition>;
export type ClusterTrafficStatus = Described<typeof clusterTraffic>;
export type TrafficTargetSpec = Described<typeof trafficTargetSpec>;
export type TrafficTargetStatus = Described<typeof trafficTargetStatus>;
export type ClusterSpec = Described<typeof clusterSpec>;
export type ClusterStatus = Described<typeof clusterStatus>;
