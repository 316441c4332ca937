import { expect, test } from "@jest/globals";
import { type Service, TRAFFIC_LABEL } from "@slipway/resources";
import type { Obstacle } from "./remote-clusters.ts";
import { planCluster } from "./cluster/plan.ts";
import { isMerelyGaining, noticesOf, statusOf, type Steered } from "./status.ts";
import { observed, target } from "./testing/objects.ts";

const serviceSelecting = (selector: object) => ({ metadata: { name: "web" }, spec: { selector } }) as Service;

function steered(weights: Record<string, number>, pods: string[], rest: Partial<Steered> = {}): Steered {
  const service = serviceSelecting({ [TRAFFIC_LABEL]: "enabled" });
  return { service, plan: planCluster(observed(weights, pods), 0), failures: new Map(), ...rest };
}

const inC1 = (found: Steered | Obstacle) => ({ clusters: new Map([["c1", found]]) });
const fresh = target("a", "a", ["c1", 1]);
const healthy = inC1(steered({ a: 1 }, ["a-0 on ready"]));
const settled = { ...fresh, status: statusOf(fresh, healthy, 0) };

test.each<[string, Steered, string]>([
  ["the target is met", steered({ a: 1 }, ["a-0 on ready"]), "True"],
  ["only an unready surplus is being disabled", steered({ a: 0, b: 1 }, ["a-0 on cold unready"]), "True"],
  [
    "a patch failed",
    steered({ a: 1 }, ["a-0"], { failures: new Map([["a", "failed to PATCH"]]) }),
    "False InternalError failed to PATCH",
  ],
  ["pods were relabelled", steered({ a: 1 }, ["a-0"]), "False InProgress"],
  ["it waits for its replacement", steered({ a: 0, b: 1 }, ["a-0 on ready", "b-0 on"]), "False InProgress"],
  [
    "it has no replacement",
    steered({ a: 0, b: 1 }, ["a-0 on ready"]),
    "False InProgress no release with a weight has a ready pod to take over",
  ],
  ["it is draining", steered({ a: 0, b: 1 }, ["a-0 off ready"]), "False InProgress"],
  [
    "the Service ignores the label",
    steered({ a: 0 }, ["a-0 off ready"], { service: serviceSelecting({}) }),
    'False InProgress Service "web" does not select shipper-traffic-status=enabled',
  ],
  [
    "a pod is not ready",
    steered({ a: 1 }, ["a-0 on cold unready", "a-1 on"]),
    "False PodsNotReady 1/2 pods designated to receive traffic are not ready",
  ],
  [
    "a pod is not listed",
    steered({ a: 1 }, ["a-0 on ready", "a-1 on"]),
    "False PodsNotInEndpoints 1/2 pods designated to receive traffic are not yet in endpoints",
  ],
])("a cluster's Ready when %s", (_name, found, expected) => {
  const { status, reason, message } = statusOf(fresh, inC1(found), 0).clusters![0]!.conditions![1]!;
  expect([status, reason, message].join(" ").trim()).toBe(expected);
});

test("clusters are sorted, and those that are not ready are named with their causes", () => {
  const clusters = new Map<string, Steered | Obstacle>([
    ["c3", { problem: "gone" }],
    ["c2", steered({ a: 1 }, ["a-0"])],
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

test("a fault leaves no old Ready standing", () => {
  expect(statusOf(settled, { fault: "twins" }, 0)).toMatchObject({
    conditions: [{ status: "False", message: "twins" }, { status: "Unknown" }],
    clusters: [{ conditions: [{ status: "Unknown" }, { status: "Unknown" }] }],
  });
});

test("a condition's time moves only with its status", () => {
  expect(statusOf(settled, healthy, 9000)).toEqual(settled.status);
  const { conditions } = statusOf(settled, inC1({ problem: "gone" }), 9000);
  expect(conditions?.map(({ lastTransitionTime }) => Date.parse(lastTransitionTime!))).toEqual([0, 9000]);
});

test("while caches refill, the status stands unless the spec has changed", () => {
  const refilling = inC1({ problem: "filling", isPassing: true });
  expect(statusOf(settled, refilling, 9000)).toEqual(settled.status);
  const edited = { ...settled, metadata: { ...settled.metadata, generation: 2 } };
  expect(statusOf(edited, refilling, 9000).conditions?.[1]?.message).toBe("c1: InternalError filling");
});

test("Events tell each change, and nothing else", () => {
  expect(noticesOf(settled.status, settled.status)).toEqual([]);
  expect(noticesOf(undefined, settled.status)[1]?.message).toBe(
    "[] -> [Operational True], [] -> [Ready True]",
  );
  expect(noticesOf(settled.status, statusOf(settled, inC1({ problem: "gone" }), 0))).toEqual([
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

test.each<[string, Steered, boolean]>([
  ["pods are being enabled", steered({ a: 1 }, ["a-0"]), true],
  ["enabled pods are not yet endpoints", steered({ a: 1 }, ["a-0 on"]), true],
  ["the target is met", steered({ a: 1 }, ["a-0 on ready"]), false],
  ["an enabled pod is not ready", steered({ a: 1 }, ["a-0 on cold unready"]), false],
  ["a patch failed", steered({ a: 1 }, ["a-0"], { failures: new Map([["a", "failed"]]) }), false],
  ["it is losing pods", steered({ a: 0, b: 1 }, ["a-0 on ready", "b-0 on"]), false],
])("after an edit, whether the status can wait when %s", (_name, found, canWait) => {
  const edited = { ...settled, metadata: { ...settled.metadata, generation: 99 } };
  const { clusters } = inC1(found);
  expect([edited, settled, fresh].map((each) => isMerelyGaining(each, clusters))).toEqual([
    canWait,
    false,
    false,
  ]);
});
