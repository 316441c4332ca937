import { expect, test } from "@jest/globals";
import { POD_HASH_LABEL, TRAFFIC_LABEL } from "@slipway/resources";
import { fleet } from "../pods/testing/fleet.ts";
import { areEnough, canaryPods, planLabels } from "./plan.ts";

const COST = "controller.kubernetes.io/pod-deletion-cost";

const split = (weight, replicas = 4, canaryHash = "c") => ({
  replicas,
  maxWeight: 100,
  stable: { serviceName: "", podTemplateHash: "s", weight: 100 - weight },
  canary: { serviceName: "", podTemplateHash: canaryHash, weight },
});
const service = (selector = { [TRAFFIC_LABEL]: "enabled" }) => ({
  metadata: { name: "web" },
  spec: { selector },
});
const moves = ({ changes }) =>
  changes
    .map(
      ({ write }) =>
        `${write.patch.metadata.labels[TRAFFIC_LABEL] === "enabled" ? "+" : "-"}${write.object.metadata.name}`,
    )
    .join(" ");

test.each([
  [10, 0, 0],
  [10, 1, 1],
  [10, 14, 1],
  [10, 15, 2],
  [10, 99, 9],
  [10, 100, 10],
  [1, 10, 1],
])("of %i pods, weight %i is %i", (replicas, weight, expected) => {
  expect(canaryPods(split(weight, replicas))).toBe(expected);
});

test.each([
  ["warm canary pods take nothing at weight 0", split(0), { s: "SSSS", c: "DD" }, "", true],
  ["the canary joins before stable leaves", split(25), { s: "SSSS", c: "DD" }, "+c0", false],
  ["stable waits for the endpoints", split(25), { s: "SSSS", c: "ED" }, "", false],
  ["stable then makes room", split(25), { s: "SSSS", c: "SD" }, "-s0", false],
  ["is not verified until that pod has left", split(25), { s: "LSSS", c: "SD" }, "", false],
  ["is verified when the endpoints show the split", split(25), { s: "DSSS", c: "SD" }, "", true],
  ["stable covers for an unready canary pod", split(50), { s: "DDSS", c: "Se" }, "+s0 -c1", false],
  ["weight that no canary pod carries is not verified", split(50), { s: "SSSS", c: "dd" }, "", false],
  ["an abort calls up the spares first", split(0), { s: "DDSS", c: "SS" }, "+s0 +s1", false],
  ["and then takes the canary out", split(0), { s: "SSSS", c: "SS" }, "-c0 -c1", false],
  ["an abort keeps the canary while stable cannot serve", split(0), { s: "eeee", c: "SS" }, "", false],
  ["a stable pod set aside with a third value holds up no step", split(0), { s: "SSSX", c: "DD" }, "", true],
  ["stable covers for a canary pod that is set aside", split(50), { s: "DDSS", c: "SX" }, "+s0", false],
  ["a single replica serves beside its canary", split(10, 1), { s: "S", c: "S" }, "", true],
  ["a promoted revision serves whole", split(100, 2, "s"), { s: "SS", old: "SD" }, "-old0", false],
  ["a replacement that was born serving is put back", split(50), { s: "DSSE", c: "SS" }, "-s3", true],
])("%s", (_name, wanted, revisions, expected, verified) => {
  const plan = planLabels(wanted, { service: service(), ...fleet(revisions) });
  expect([moves(plan), plan.verified]).toEqual([expected, verified]);
});

test.each([
  ["both sides have their pods", split(50), { s: "SSDU", c: "DD" }, true],
  ["stable needs one that has no label", split(0), { s: "SSSU", c: "DD" }, false],
  ["the canary needs one that has no label", split(50), { s: "SSSS", c: "DU" }, false],
  ["a labelled pod is not ready", split(25), { s: "SSSS", c: "dU" }, false],
  ["a pod has lost its label, and is still among the endpoints", split(25), { s: "SSSN", c: "S" }, false],
])("whether the labelled pods are enough when %s", (_name, wanted, revisions, expected) => {
  const { pods, endpoints } = fleet(revisions);
  const labelled = pods.filter(({ metadata }) => metadata.labels[TRAFFIC_LABEL] !== undefined);
  expect(areEnough(wanted, { service: service(), pods: labelled, endpoints })).toBe(expected);
  expect(areEnough(wanted, { service: service({ app: "web" }), pods: labelled, endpoints })).toBe(false);
});

test("a pod behind a load balancer's readiness gate is enabled once its containers are ready", () => {
  const { pods, endpoints } = fleet({ s: "SSSS", c: "dd" });
  pods[5].spec = { readinessGates: [{ conditionType: "example.test/registered" }] };
  pods[5].status.conditions.push({ type: "ContainersReady", status: "True" });
  expect(moves(planLabels(split(25), { service: service(), pods, endpoints }))).toBe("+c1");
});

test("spares are made cheaper to delete, unless the user has priced them", () => {
  const { pods, endpoints } = fleet({ s: "SSSS", c: "SS" });
  pods[1].metadata.annotations = { [COST]: "50" };
  const { changes } = planLabels(split(50), { service: service(), pods, endpoints });
  expect(changes.map(({ write }) => write.patch.metadata.annotations)).toEqual([{ [COST]: "-1" }, undefined]);
});

test("the selector is asked for only once the stable pods are labelled", () => {
  const plan = (revisions) => planLabels(split(0), { service: service({ app: "web" }), ...fleet(revisions) });
  expect(moves(plan({ s: "UU", c: "D" }))).toBe("+s0 +s1");
  expect(() => plan({ s: "SS" })).toThrow('add "shipper-traffic-status: enabled" to its selector');
});

test("a Service that is pinned to a revision is rejected", () => {
  const backends = { service: service({ [POD_HASH_LABEL]: "s" }), ...fleet({}) };
  expect(() => planLabels(split(0), backends)).toThrow("must not select one revision");
});

test.each([
  ["waits while the Deployment's pods do some of the work", 4, { s: "SSSe", old: "N" }, false, false],
  ["is added once the stable revision is whole", 4, { s: "SSSS", old: "NN" }, true, undefined],
  ["waits for the endpoints to list the stable pods", 4, { s: "SSSE", old: "N" }, false, false],
  ["is put back at once if only the Rollout's pods serve", 4, { s: "SSSe", c: "L" }, true, undefined],
  ["is not added while no stable pod serves", 4, { s: "eeee" }, false, false],
  ["is not added for a Rollout without replicas, which does not wait for it", 0, { old: "NN" }, false, true],
])("with manageSelector, the Service's label %s", (_name, replicas, revisions, isAdded, verified) => {
  const { pods, endpoints } = fleet(revisions);
  const routing = { plugins: { "slipway/pod-labels": { service: "web", manageSelector: true } } };
  const plan = planLabels(
    { ...split(0, replicas), routing, owner: { name: "web" } },
    {
      service: service({ app: "web" }),
      pods: pods.filter(({ metadata }) => !metadata.name.startsWith("old")),
      endpoints,
    },
  );
  expect(plan.changes.map(({ write }) => write.patch.spec.selector)).toEqual(
    isAdded ? [{ [TRAFFIC_LABEL]: "enabled" }] : [],
  );
  expect(plan.verified).toBe(verified);
});
