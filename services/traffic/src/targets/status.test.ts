import { expect, test } from "@jest/globals";
import { type Service, TRAFFIC_LABEL } from "@slipway/resources";
import { type ClusterResult, planCluster } from "./cluster/plan.ts";
import type { ClusterError } from "./remote-clusters.ts";
import { canDeferStatus, eventsOf, statusOf } from "./status.ts";
import { observed, target } from "./testing/objects.ts";

const serviceSelecting = (selector: object) => ({ metadata: { name: "web" }, spec: { selector } }) as Service;

function resultOf(
  weights: Record<string, number>,
  pods: string[],
  rest: Partial<ClusterResult> = {},
): ClusterResult {
  const service = serviceSelecting({ [TRAFFIC_LABEL]: "enabled" });
  return { service, plan: planCluster(observed(weights, pods), 0), patchErrors: new Map(), ...rest };
}

const inC1 = (found: ClusterResult | ClusterError) => ({ clusters: new Map([["c1", found]]) });
const fresh = target("a", "a", ["c1", 1]);
const healthy = inC1(resultOf({ a: 1 }, ["a-0 on ready"]));
const settled = { ...fresh, status: statusOf(fresh, healthy, 0) };

test.each<[string, ClusterResult, string]>([
  ["the target is met", resultOf({ a: 1 }, ["a-0 on ready"]), "True"],
  ["only an unready surplus is being disabled", resultOf({ a: 0, b: 1 }, ["a-0 on cold unready"]), "True"],
  [
    "a patch failed",
    resultOf({ a: 1 }, ["a-0"], { patchErrors: new Map([["a", "failed to PATCH"]]) }),
    "False InternalError failed to PATCH",
  ],
  ["pods were relabelled", resultOf({ a: 1 }, ["a-0"]), "False InProgress"],
  ["it waits for its replacement", resultOf({ a: 0, b: 1 }, ["a-0 on ready", "b-0 on"]), "False InProgress"],
  [
    "it has no replacement",
    resultOf({ a: 0, b: 1 }, ["a-0 on ready"]),
    "False InProgress no release with a weight has a ready pod to take over",
  ],
  ["it is draining", resultOf({ a: 0, b: 1 }, ["a-0 off ready"]), "False InProgress"],
  [
    "the Service ignores the label",
    resultOf({ a: 0 }, ["a-0 off ready"], { service: serviceSelecting({}) }),
    'False InProgress Service "web" does not select shipper-traffic-status=enabled',
  ],
  [
    "a pod is not ready",
    resultOf({ a: 1 }, ["a-0 on cold unready", "a-1 on"]),
    "False PodsNotReady 1/2 pods designated to receive traffic are not ready",
  ],
  [
    "a pod is not listed",
    resultOf({ a: 1 }, ["a-0 on ready", "a-1 on"]),
    "False PodsNotInEndpoints 1/2 pods designated to receive traffic are not yet in endpoints",
  ],
])("a cluster's Ready when %s", (_name, found, expected) => {
  const { status, reason, message } = statusOf(fresh, inC1(found), 0).clusters![0]!.conditions![1]!;
  expect([status, reason, message].join(" ").trim()).toBe(expected);
});

test("clusters are sorted, and those that are not ready are named with their causes", () => {
  const clusters = new Map<string, ClusterResult | ClusterError>([
    ["c3", { error: "gone" }],
    ["c2", resultOf({ a: 1 }, ["a-0"])],
    ...healthy.clusters,
  ]);
  expect(
    statusOf(target("a", "a", ["c3", 1], ["c1", 1], ["c2", 1], ["c1", 1]), { clusters }, 0),
  ).toMatchObject({
    conditions: [
      { status: "True" },
      { reason: "ClustersNotReady", message: "c2: InProgress; c3: InternalError gone" },
    ],
    clusters: [{ name: "c1", achievedTraffic: 1 }, { name: "c2" }, { name: "c3", achievedTraffic: 0 }],
  });
});

test("an error in the specs leaves no old Ready standing", () => {
  expect(statusOf(settled, { error: "duplicates" }, 0)).toMatchObject({
    conditions: [{ status: "False", message: "duplicates" }, { status: "Unknown" }],
    clusters: [{ conditions: [{ status: "Unknown" }, { status: "Unknown" }] }],
  });
});

test("a condition's time moves only with its status", () => {
  expect(statusOf(settled, healthy, 9000)).toEqual(settled.status);
  const { conditions } = statusOf(settled, inC1({ error: "gone" }), 9000);
  expect(conditions?.map(({ lastTransitionTime }) => Date.parse(lastTransitionTime!))).toEqual([0, 9000]);
});

test("while caches refill, the status stands unless the spec has changed", () => {
  const refilling = inC1({ error: "filling", isTransient: true });
  expect(statusOf(settled, refilling, 9000)).toEqual(settled.status);
  const edited = { ...settled, metadata: { ...settled.metadata, generation: 2 } };
  expect(statusOf(edited, refilling, 9000).conditions?.[1]?.message).toBe("c1: InternalError filling");
});

test("Events report each change, and nothing else", () => {
  expect(eventsOf(settled.status, settled.status)).toEqual([]);
  expect(eventsOf(undefined, settled.status)[1]?.message).toBe(
    "[] -> [Operational True], [] -> [Ready True]",
  );
  expect(eventsOf(settled.status, statusOf(settled, inC1({ error: "gone" }), 0))).toEqual([
    {
      type: "Normal",
      reason: "ClusterTrafficConditionChanged",
      message:
        "[Operational True] -> [Operational False InternalError gone], [Ready True] -> [Ready Unknown]",
    },
    {
      type: "Normal",
      reason: "TrafficTargetConditionChanged",
      message: "[Ready True] -> [Ready False ClustersNotReady c1: InternalError gone]",
    },
  ]);
});

test.each<[string, ClusterResult, boolean]>([
  ["pods are being enabled", resultOf({ a: 1 }, ["a-0"]), true],
  ["enabled pods are not yet endpoints", resultOf({ a: 1 }, ["a-0 on"]), true],
  ["the target is met", resultOf({ a: 1 }, ["a-0 on ready"]), false],
  ["an enabled pod is not ready", resultOf({ a: 1 }, ["a-0 on cold unready"]), false],
  ["a patch failed", resultOf({ a: 1 }, ["a-0"], { patchErrors: new Map([["a", "failed"]]) }), false],
  ["it is losing pods", resultOf({ a: 0, b: 1 }, ["a-0 on ready", "b-0 on"]), false],
])("after an edit, whether the status can wait when %s", (_name, found, canWait) => {
  const edited = { ...settled, metadata: { ...settled.metadata, generation: 99 } };
  const { clusters } = inC1(found);
  expect([edited, settled, fresh].map((each) => canDeferStatus(each, clusters))).toEqual([
    canWait,
    false,
    false,
  ]);
});
