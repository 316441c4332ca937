// A TrafficTarget's status after a pass, and the Events that report how its conditions changed.
import type { Event } from "@slipway/kube";
import {
  type ClusterTrafficStatus,
  TRAFFIC_LABEL,
  type TrafficCondition,
  type TrafficTarget,
  type TrafficTargetStatus,
} from "@slipway/resources";
import { replaceConditions } from "@slipway/resources/conditions";
import { clustersOf } from "./app.ts";
import type { ClusterResult } from "./cluster/plan.ts";
import { releaseOf } from "./core/weights.ts";
import type { ClusterError } from "./remote-clusters.ts";

export type ClusterResults = ReadonlyMap<string, ClusterResult | ClusterError>;

/** An error means that the app's TrafficTargets are invalid, so no cluster was looked at. */
export type AppResult = { readonly error: string } | { readonly clusters: ClusterResults };

type ConditionState = Pick<TrafficCondition, "status" | "reason" | "message">;
type Conditions = readonly TrafficCondition[] | undefined;

const TRUE: ConditionState = { status: "True" };
const UNKNOWN: ConditionState = { status: "Unknown" };

export function statusOf(target: TrafficTarget, result: AppResult, now: number): TrafficTargetStatus {
  const { generation = 0 } = target.metadata;
  const clusters = clustersOf(target).map((name) => {
    const found = "error" in result ? undefined : result.clusters.get(name);
    return clusterStatusOf(target, name, found, now);
  });
  const [operational, ready] =
    "error" in result ? [falseBecause("InternalError", result.error), UNKNOWN] : [TRUE, overall(clusters)];
  return {
    observedGeneration: generation,
    conditions: conditionsOf(operational, ready, target.status?.conditions, now),
    clusters,
  };
}

/** True if the status would only say that pods are being added. An old `observedGeneration` already shows that. */
export function canDeferStatus(target: TrafficTarget, clusters: ClusterResults): boolean {
  const { observedGeneration = target.metadata.generation } = target.status ?? {};
  const release = releaseOf(target) ?? "";
  const unready = clustersOf(target)
    .map((name) => clusters.get(name))
    .filter((found) => !found || "error" in found || !found.plan.releases.get(release)?.shift.ready);
  return (
    observedGeneration !== target.metadata.generation &&
    unready.length > 0 &&
    unready.every((found) => {
      if (!found || "error" in found || found.patchErrors.has(release)) return false;
      const planned = found.plan.releases.get(release);
      return (
        planned !== undefined &&
        (planned.enable.length > 0 || readinessOf(release, found).reason === "PodsNotInEndpoints")
      );
    })
  );
}

export function eventsOf(before: TrafficTargetStatus | undefined, after: TrafficTargetStatus): Event[] {
  const inClusters = (after.clusters ?? []).map(({ name, conditions }) => ({
    reason: "ClusterTrafficConditionChanged",
    message: changes(before?.clusters?.find((each) => each.name === name)?.conditions, conditions),
  }));
  return [
    ...inClusters,
    { reason: "TrafficTargetConditionChanged", message: changes(before?.conditions, after.conditions) },
  ]
    .filter(({ message }) => message !== "")
    .map((event) => ({ type: "Normal", ...event }));
}

function clusterStatusOf(
  target: TrafficTarget,
  name: string,
  found: ClusterResult | ClusterError | undefined,
  now: number,
): ClusterTrafficStatus {
  const before = target.status?.clusters?.find((each) => each.name === name);
  const entry = (
    achievedTraffic: number,
    operational: ConditionState,
    ready: ConditionState,
  ): ClusterTrafficStatus => ({
    name,
    achievedTraffic,
    conditions: conditionsOf(operational, ready, before?.conditions, now),
  });

  if (found === undefined) return entry(before?.achievedTraffic ?? 0, UNKNOWN, UNKNOWN);
  if ("error" in found) {
    const isStillValid =
      found.isTransient && target.status?.observedGeneration === target.metadata.generation;
    return isStillValid && before ? before : entry(0, falseBecause("InternalError", found.error), UNKNOWN);
  }
  const release = releaseOf(target) ?? "";
  return entry(found.plan.releases.get(release)?.shift.achieved ?? 0, TRUE, readinessOf(release, found));
}

function readinessOf(release: string, { service, plan, patchErrors }: ClusterResult): ConditionState {
  const planned = plan.releases.get(release);
  if (planned === undefined) return UNKNOWN;
  const { shift, enable, disable, held } = planned;
  const { podsReady, podsNotReady, podsLabeled } = shift;
  const error = patchErrors.get(release);

  if (shift.ready) return TRUE;
  if (error !== undefined) return falseBecause("InternalError", error);
  if (enable.length + disable.length > 0) return falseBecause("InProgress");
  if (held.length > 0)
    return falseBecause(
      "InProgress",
      plan.lacksReplacement ? "no release with a weight has a ready pod to take over" : undefined,
    );
  if (podsReady > podsLabeled) {
    const selectsLabel = service.spec.selector?.[TRAFFIC_LABEL] === "enabled";
    return falseBecause(
      "InProgress",
      selectsLabel
        ? undefined
        : `Service "${service.metadata.name}" does not select ${TRAFFIC_LABEL}=enabled`,
    );
  }
  const designated = `/${podsLabeled} pods designated to receive traffic are`;
  return podsNotReady > 0
    ? falseBecause("PodsNotReady", `${podsNotReady}${designated} not ready`)
    : falseBecause("PodsNotInEndpoints", `${podsLabeled - podsReady}${designated} not yet in endpoints`);
}

function overall(clusters: readonly ClusterTrafficStatus[]): ConditionState {
  const causes = clusters.flatMap(({ name, conditions = [] }) => {
    // Operational comes first, and explains a Ready that is unknown.
    const cause = conditions.find(({ status }) => status !== "True");
    return cause ? [`${name}: ${joined(cause.reason ?? cause.status, cause.message)}`] : [];
  });
  return causes.length === 0 ? TRUE : falseBecause("ClustersNotReady", causes.join("; "));
}

function falseBecause(reason: string, message?: string): ConditionState {
  return { status: "False", reason, ...(message !== undefined && { message }) };
}

function conditionsOf(
  operational: ConditionState,
  ready: ConditionState,
  before: Conditions,
  now: number,
): TrafficCondition[] {
  return replaceConditions(
    before,
    [
      { type: "Operational", ...operational },
      { type: "Ready", ...ready },
    ],
    now,
  );
}

function changes(before: Conditions, after: Conditions = []): string {
  const text = (each: TrafficCondition | undefined): string =>
    joined(each?.type, each?.status, each?.reason, each?.message);
  return after
    .map((condition) => [text(before?.find(({ type }) => type === condition.type)), text(condition)])
    .filter(([old, current]) => old !== current)
    .map(([old, current]) => `[${old}] -> [${current}]`)
    .join(", ");
}

function joined(...parts: readonly (string | undefined)[]): string {
  return parts.filter(Boolean).join(" ");
}
