import { expect, test } from "@jest/globals";
import { deployedOf } from "../cluster/plan.ts";
import { many, namesOf, observed, weightsOf } from "../testing/objects.ts";
import { type Address, shift } from "./shift.ts";

interface Given {
  readonly weights?: Record<string, number>;
  readonly pods: string[];
  readonly later?: Address[];
  readonly cluster?: string;
}

/** Of release a. */
function shifted({ weights = { a: 1, b: 1 }, pods, later = [], cluster = "c1" }: Given) {
  const deployed = deployedOf(observed(weights, pods));
  const { moves, ...counts } = shift("a", weightsOf(weights), {
    ...deployed,
    cluster,
    addresses: [...deployed.addresses, ...later],
  });
  return { ...counts, enable: namesOf(moves.enable), disable: namesOf(moves.disable) };
}

const listed = (kind: string, name: string, ready: boolean) => ({ targetRef: { kind, name }, ready });
const still = { enable: [], disable: [] };

test.each<[string, Given, object]>([
  [
    "a cluster that is not in the table is not ready, with zeros and no moves",
    { cluster: "c2", pods: ["a-0 on ready"] },
    { ready: false, target: 0, achieved: 0, podsReady: 0, podsLabeled: 0, ...still },
  ],
  [
    "the total counts releases that have no pods",
    { weights: { a: 1, b: 3 }, pods: many(8, "a", "off") },
    { target: 2 },
  ],
  [
    "an unlisted release has weight 0",
    { weights: { b: 1 }, pods: ["a-0 on ready"] },
    { target: 0, disable: ["a-0"] },
  ],
  [
    "the fleet is every pod, whatever its release, label or health",
    { pods: [...many(4, "a", "off"), "_-0", "z-0 odd", "b-0 cold", "b-1 off"] },
    { target: 4 },
  ],
  [
    "only the release's own pods are moved",
    { pods: ["a-0 off", "_-0", "b-0 off", "b-1 off"] },
    { enable: ["a-0"] },
  ],
  ["no label means disabled", { pods: ["a-0"] }, { podsLabeled: 0, enable: ["a-0"] }],
  [
    "a third value counts as a pod, but is never moved",
    { weights: { a: 1 }, pods: ["a-0 odd", "a-1 off"] },
    { target: 2, podsLabeled: 0, enable: ["a-1"] },
  ],
  [
    "pods are taken in bytewise order of name",
    { pods: ["a-2 off", "a-10 off", "a-3 off"] },
    { enable: ["a-10", "a-2"] },
  ],
  [
    "readiness comes from the endpoints, and an unlisted pod has none",
    { pods: ["a-0 off cold ready", "a-1 on unready", "a-2 on"] },
    { podsReady: 1, podsNotReady: 1 },
  ],
  [
    "addresses of anything but the release's pods are ignored",
    {
      pods: ["a-0 on", "b-0 on ready"],
      later: [listed("Node", "a-0", true), listed("Pod", "a-9", true), { ready: true }],
    },
    { podsReady: 0 },
  ],
  [
    "a pod listed twice counts once, as it was listed last",
    { pods: ["a-0 on ready"], later: [listed("Pod", "a-0", false)] },
    { podsReady: 0, podsNotReady: 1 },
  ],
  [
    "any positive weight gets a pod",
    { weights: { a: 1, b: 999 }, pods: ["a-0 off", "b-0 on ready"] },
    { target: 1 },
  ],
  ["a total of 0 wants no pod", { weights: { a: 0 }, pods: ["a-0 off"] }, { target: 0, ready: true }],
  [
    "the target is exact where floats would round up",
    { weights: { a: 55, b: 45 }, pods: many(20, "a", "off") },
    { target: 11 },
  ],
  ["too many ready pods is not ready", { pods: many(2, "a", "on ready") }, { ready: false }],
  [
    "a release short of pods is ready below its weight",
    { weights: { a: 90, b: 10 }, pods: ["a-0 on ready", ...many(9, "b", "off")] },
    { ready: true, achieved: 10 },
  ],
  ["none of none is ready", { pods: [] }, { ready: true, achieved: 0 }],
  ["when ready, nothing moves", { pods: ["a-0 on ready", "a-1 on unready"] }, { ready: true, ...still }],
  [
    "a surplus is disabled from the first name on",
    { pods: many(4, "a", "on ready") },
    { enable: [], disable: ["a-0", "a-1"] },
  ],
  [
    "a shortfall is enabled from the first name on",
    { pods: ["a-3 on ready", ...many(3, "a", "off")] },
    { enable: ["a-0"], disable: [] },
  ],
  [
    "not ready with no moves is waiting for the endpoints",
    { pods: ["a-0 on", "a-1 off"] },
    { ready: false, ...still },
  ],
  [
    "achieved is a share of the fleet, not of the requests",
    { weights: { a: 90, b: 10 }, pods: [...many(10, "a", "on ready"), ...many(10, "b", "off")] },
    { achieved: 50 },
  ],
  [
    "achieved rounds an exact half up",
    { weights: { a: 50, b: 50 }, pods: [...many(29, "a", "on ready"), ...many(171, "b", "off")] },
    { achieved: 15 },
  ],
  [
    "a ready pod is enabled before one that is not",
    { pods: ["a-0 off cold", "a-1 off"] },
    { enable: ["a-1"] },
  ],
  [
    "a serving pod is disabled last",
    { weights: { a: 1, b: 3 }, pods: ["a-0 on ready", "a-1 on ready", "a-2 on", "a-3 on cold"] },
    { disable: ["a-3", "a-2", "a-0"] },
  ],
])("%s", (_name, given, expected) => {
  expect(shifted(given)).toMatchObject(expected as Record<string, unknown>);
});

test("computing a shift changes nothing that it is given", () => {
  const given = () => deployedOf(observed({ a: 1 }, ["a-1 off", "a-0 off"]));
  const deployed = given();
  expect(shift("a", weightsOf({ a: 1 }), deployed).moves.enable).toHaveLength(2);
  expect(deployed).toEqual(given());
});
