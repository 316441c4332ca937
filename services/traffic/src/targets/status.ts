// What a TrafficTarget says of a pass: its conditions, and the Events that tell how they changed.
import type { Event } from "@slipway/kube";
import {
  type ClusterTrafficStatus,
  type Service,
  timestamp,
  TRAFFIC_LABEL,
  type TrafficCondition,
  type TrafficTarget,
  type TrafficTargetStatus,
} from "@slipway/resources";
import { clustersOf } from "./app.ts";
import { releaseOf } from "./core/weights.ts";
import type { Obstacle } from "./remote-clusters.ts";
import type { ClusterPlan } from "./cluster/plan.ts";

export interface Steered {
  readonly service: Service;
  readonly plan: ClusterPlan;
  readonly failures: ReadonlyMap<string, string>;
}

export type Outcome =
  { readonly fault: string } | { readonly clusters: ReadonlyMap<string, Steered | Obstacle> };

type Verdict = Pick<TrafficCondition, "status" | "reason" | "message">;
type Conditions = readonly TrafficCondition[] | undefined;

const TRUE: Verdict = { status: "True" };
const UNKNOWN: Verdict = { status: "Unknown" };

export function statusOf(target: TrafficTarget, outcome: Outcome, now: number): TrafficTargetStatus {
  const { generation = 0 } = target.metadata;
  const clusters = clustersOf(target).map((name) => {
    const found = "fault" in outcome ? undefined : outcome.clusters.get(name);
    return clusterStatusOf(target, name, found, now);
  });
  const [operational, ready] =
    "fault" in outcome ? [no("InternalError", outcome.fault), UNKNOWN] : [TRUE, overall(clusters)];
  return {
    observedGeneration: generation,
    conditions: conditionsOf(operational, ready, target.status?.conditions, now),
    clusters,
  };
}

/** Whether all that its status could say is that pods are on their way in, which its unobserved generation says too. */
export function isMerelyGaining(
  target: TrafficTarget,
  clusters: ReadonlyMap<string, Steered | Obstacle>,
): boolean {
  const { observedGeneration = target.metadata.generation } = target.status ?? {};
  const release = releaseOf(target) ?? "";
  const unready = clustersOf(target)
    .map((name) => clusters.get(name))
    .filter((found) => !found || "problem" in found || !found.plan.releases.get(release)?.shift.ready);
  return (
    observedGeneration !== target.metadata.generation &&
    unready.length > 0 &&
    unready.every((found) => {
      if (!found || "problem" in found || found.failures.has(release)) return false;
      const planned = found.plan.releases.get(release);
      return (
        planned !== undefined &&
        (planned.enable.length > 0 || readinessOf(release, found).reason === "PodsNotInEndpoints")
      );
    })
  );
}

export function noticesOf(before: TrafficTargetStatus | undefined, after: TrafficTargetStatus): Event[] {
  const inClusters = (after.clusters ?? []).map(({ name, conditions }) => ({
    reason: "ClusterTrafficConditionChanged",
    message: changes(before?.clusters?.find((each) => each.name === name)?.conditions, conditions),
  }));
  return [
    ...inClusters,
    { reason: "TrafficTargetConditionChanged", message: changes(before?.conditions, after.conditions) },
  ]
    .filter(({ message }) => message !== "")
    .map((notice) => ({ type: "Normal", ...notice }));
}

function clusterStatusOf(
  target: TrafficTarget,
  name: string,
  found: Steered | Obstacle | undefined,
  now: number,
): ClusterTrafficStatus {
  const before = target.status?.clusters?.find((each) => each.name === name);
  const entry = (achievedTraffic: number, operational: Verdict, ready: Verdict): ClusterTrafficStatus => ({
    name,
    achievedTraffic,
    conditions: conditionsOf(operational, ready, before?.conditions, now),
  });

  if (found === undefined) return entry(before?.achievedTraffic ?? 0, UNKNOWN, UNKNOWN);
  if ("problem" in found) {
    const mayStand = found.isPassing && target.status?.observedGeneration === target.metadata.generation;
    return mayStand && before ? before : entry(0, no("InternalError", found.problem), UNKNOWN);
  }
  const release = releaseOf(target) ?? "";
  return entry(found.plan.releases.get(release)?.shift.achieved ?? 0, TRUE, readinessOf(release, found));
}

function readinessOf(release: string, { service, plan, failures }: Steered): Verdict {
  const planned = plan.releases.get(release);
  if (planned === undefined) return UNKNOWN;
  const { shift, enable, disable, held } = planned;
  const { podsReady, podsNotReady, podsLabeled } = shift;
  const failure = failures.get(release);

  if (shift.ready) return TRUE;
  if (failure !== undefined) return no("InternalError", failure);
  if (enable.length + disable.length > 0) return no("InProgress");
  if (held.length > 0)
    return no(
      "InProgress",
      plan.lacksReplacement ? "no release with a weight has a ready pod to take over" : undefined,
    );
  if (podsReady > podsLabeled) {
    const selectsLabel = service.spec.selector?.[TRAFFIC_LABEL] === "enabled";
    return no(
      "InProgress",
      selectsLabel
        ? undefined
        : `Service "${service.metadata.name}" does not select ${TRAFFIC_LABEL}=enabled`,
    );
  }
  const designated = `/${podsLabeled} pods designated to receive traffic are`;
  return podsNotReady > 0
    ? no("PodsNotReady", `${podsNotReady}${designated} not ready`)
    : no("PodsNotInEndpoints", `${podsLabeled - podsReady}${designated} not yet in endpoints`);
}

function overall(clusters: readonly ClusterTrafficStatus[]): Verdict {
  const causes = clusters.flatMap(({ name, conditions = [] }) => {
    // Operational comes first, and explains a Ready that is unknown.
    const cause = conditions.find(({ status }) => status !== "True");
    return cause ? [`${name}: ${joined(cause.reason ?? cause.status, cause.message)}`] : [];
  });
  return causes.length === 0 ? TRUE : no("ClustersNotReady", causes.join("; "));
}

function no(reason: string, message?: string): Verdict {
  return { status: "False", reason, ...(message !== undefined && { message }) };
}

function conditionsOf(
  Operational: Verdict,
  Ready: Verdict,
  before: Conditions,
  now: number,
): TrafficCondition[] {
  return Object.entries({ Operational, Ready }).map(([type, verdict]) => {
    const unmoved = before?.find((each) => each.type === type && each.status === verdict.status);
    return { type, ...verdict, lastTransitionTime: unmoved?.lastTransitionTime ?? timestamp(now) };
  });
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
