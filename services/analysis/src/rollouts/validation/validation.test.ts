import { describe, expect, test } from "@jest/globals";
import { MANAGED_BY_ANNOTATION } from "@slipway/resources";
import { analysis, blueGreen, canary, check, podTemplate, routed, services } from "../testing/manifests.ts";
import { World } from "../testing/world.ts";

const stepping = (step, settings = {}) => canary({ steps: [step], ...settings });
const selecting = (selector) => canary({}, { selector });
const workloadRef = { apiVersion: "apps/v1", kind: "Deployment", name: "old" };
const trial = (template) => ({ experiment: { templates: [{ name: "a", specRef: "canary", ...template }] } });

function expectInvalid(world, text) {
  const { status } = world.settle();
  expect(status).toMatchObject({
    phase: "Degraded",
    observedGeneration: "1",
    conditions: [{ type: "InvalidSpec", status: "True" }],
  });
  expect(status.message).toMatch(/^InvalidSpec: The Rollout "web" is invalid: spec\./);
  expect(status.message).toContain(text);
  expect(world.all("ReplicaSet")).toEqual([]);
}

test.each([
  [selecting(undefined), "spec.selector: Required value: Rollout has missing field '.spec.selector'"],
  [selecting({}), "empty selector is invalid for deployment"],
  [selecting({ matchLabels: { app: "a,b" } }), 'spec.selector.matchLabels: Invalid value: "a,b"'],
  [selecting({ matchExpressions: [{ key: "app", operator: "Is" }] }), "matchExpressions[0].operator"],
  [selecting({ matchExpressions: [{ key: "app", operator: "In" }] }), "matchExpressions[0].values"],
  [selecting({ matchLabels: { app: "other" } }), "spec.template.metadata.labels"],
  [canary({}, { template: undefined }), "spec.template"],
  [
    canary({}, { template: { ...podTemplate("v1"), spec: { containers: "web" } } }),
    "spec.template.spec.containers",
  ],
  [canary({}, { replicas: -1 }), "spec.replicas: Invalid value: -1"],
  [
    canary({}, { minReadySeconds: 600 }),
    "spec.progressDeadlineSeconds: Invalid value: 600: must be greater than minReadySeconds",
  ],
  [canary({}, { strategy: {} }), "'.spec.strategy.canary or .spec.strategy.blueGreen'"],
  [
    canary({}, { strategy: { canary: {}, blueGreen: { activeService: "a" } } }),
    "Multiple Strategies can not be listed",
  ],
  [canary({}, { workloadRef }), "template must be empty for workload reference rollout"],
  [canary({}, { workloadRef, template: { metadata: { labels: { a: "b" } } } }), "template must be empty"],
  [
    canary({}, { workloadRef, template: { metadata: { annotations: { a: "b" } } } }),
    "template must be empty",
  ],
  [canary({}, { workloadRef, template: undefined }), 'Deployment "old" not found'],
  [
    canary({}, { workloadRef: { ...workloadRef, kind: "StatefulSet" }, template: undefined }),
    "spec.workloadRef.kind",
  ],
  [canary({ maxSurge: "0%", maxUnavailable: 0 }), "MaxSurge and MaxUnavailable both can not be zero"],
  [canary({ maxSurge: "many" }), "canary.maxSurge"],
  [canary({ maxUnavailable: "101%" }), "must not be greater than 100%"],
  [
    stepping({ setWeight: 101 }),
    "spec.strategy.canary.steps[0].setWeight: Invalid value: 101: SetWeight needs to be between 0 and 100",
  ],
  [stepping({ pause: { duration: "1d" } }), "steps[0].pause.duration"],
  [stepping({ pause: { duration: -1 } }), "Duration needs to be greater than 0"],
  [
    stepping({ experiment: { templates: Array(101).fill({ name: "a", specRef: "canary" }) } }),
    "steps[0].experiment.templates: Invalid value: 101: must have at most 100 items",
  ],
  [stepping({}), "Step must have one of the following set"],
  [stepping({ setWeight: 1, pause: {} }), "Step must have one of the following set"],
  [stepping({ plugin: { name: "a/b" } }), "does not host Argo Rollouts' Go step plugins"],
  [stepping({ setCanaryScale: { replicas: 1 } }), "SetCanaryScale requires TrafficRouting to be set"],
  [
    stepping(trial({ weight: 5 })),
    "Experiment template weight cannot be set unless TrafficRouting is enabled",
  ],
  [stepping(trial({ specRef: "old" })), "templates[0].specRef"],
  [
    stepping({ experiment: { ...trial({}).experiment, analyses: [{ name: "a", templateName: "b" }] } }),
    "AnalysisTemplate 'b' not found",
  ],
  [
    canary({ scaleDownDelaySeconds: 5 }),
    "Canary scaleDownDelaySeconds can only be used with traffic routing",
  ],
  [canary({ dynamicStableScale: true }), "Canary dynamicStableScale can only be used with traffic routing"],
  [
    canary({ ...routed, dynamicStableScale: true, scaleDownDelaySeconds: 5 }),
    "cannot be used with scaleDownDelaySeconds",
  ],
  [canary({ trafficRouting: {} }), "Canary service and Stable service must to be set to use Traffic Routing"],
  [canary({ ...services, trafficRouting: { appMesh: {} } }), "trafficRouting.appMesh"],
  [canary({ stableService: "a", canaryService: "a" }), "the stable and canary services"],
  [
    canary({ trafficRouting: {}, pingPong: { pingService: "a", pongService: "a" } }),
    "the ping and pong services",
  ],
  [
    canary({
      trafficRouting: { alb: { ingress: "site", servicePort: 80 } },
      pingPong: { pingService: "a", pongService: "b" },
    }),
    "trafficRouting.alb.rootService",
  ],
  [canary({ antiAffinity: {} }), "AntiAffinity must have exactly one strategy listed"],
  [
    canary({ antiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: { weight: 0 } } }),
    "AntiAffinity weight must be between 1-100",
  ],
  [canary({ canaryMetadata: { labels: { app: "other" } } }), "canaryMetadata.labels"],
  [canary({ canaryMetadata: { labels: { role: "not a label" } } }), "canaryMetadata.labels"],
  [
    stepping({ analysis: { ...analysis, analysisRunMetadata: { labels: { "a b": "c" } } } }),
    "analysisRunMetadata.labels",
  ],
  [blueGreen({ previewService: "active" }), "the active and preview services"],
  [blueGreen({ scaleDownDelayRevisionLimit: 11 }), "revision history limit can not be smaller"],
])("an error in the spec is named: %#", (spec, text) => {
  expectInvalid(new World(spec), text);
});

test.each([
  [
    (world) => world.remove("Service", "stable"),
    'stableService: Invalid value: "stable": service "stable" not found',
  ],
  [
    (world) =>
      world.patch("Service", "stable", { metadata: { annotations: { [MANAGED_BY_ANNOTATION]: "x" } } }),
    "is managed by another Rollout",
  ],
  [
    (world) => world.patch("Service", "stable", { spec: { selector: { app: "x" } } }),
    'has unmatch label "app" in rollout',
  ],
])("a Service is checked: %#", (spoil, text) => {
  expectInvalid(spoil(new World(canary(services))), text);
});

test("a metric that never ends cannot be a gate, but can run in the background", () => {
  const endless = (spec) => {
    const world = new World(spec);
    world.templates.namespaced.set("check", { spec: { metrics: [{ ...check.metrics[0], interval: "5s" }] } });
    return world;
  };
  expectInvalid(
    endless(stepping({ analysis })),
    "AnalysisTemplate check has metric ok which runs indefinitely",
  );
  expect(endless(canary({ analysis })).settle().status.phase).toBe("Healthy");
});

test("the condition follows the error, and goes with it", () => {
  const world = new World(stepping({ setWeight: 101 })).settle();
  expect(world.edit({ replicas: -1 }).settle().status.message).toContain("spec.replicas");
  world.edit({ replicas: 1, strategy: { canary: { steps: [] } } }).settle();
  expect([world.status.phase, world.condition("InvalidSpec")]).toEqual(["Healthy", undefined]);
});

describe("a large template in many steps", () => {
  const args = Array.from({ length: 5000 }, (_, index) => ({ name: `arg${index}`, value: "" }));

  function worldWith(argsOfStep) {
    const steps = Array.from({ length: 1000 }, (_, index) => ({
      analysis: { ...analysis, args: argsOfStep(index) },
    }));
    const world = new World(canary({ steps }));
    world.templates.namespaced.set("check", { spec: { ...check, args } });
    return world;
  }

  test("counts once for steps that are alike", () => {
    expect(worldWith(() => []).settle().status.phase).toBe("Healthy");
  });

  test("is refused if the steps differ", () => {
    expectInvalid(
      worldWith((index) => [{ name: "arg0", value: String(index) }]),
      'steps[9].analysis.templates: Invalid value: "check": the analyses up to here use more than 50000 metrics',
    );
  });
});

test("a message that quotes a huge name is cut, so that the status can be stored", () => {
  const world = new World(stepping({ analysis: { templates: [{ templateName: "x".repeat(600_000) }] } }));
  expectInvalid(world, "AnalysisTemplate 'xxx");
  expect(JSON.stringify(world.status).length).toBeLessThan(10_000);
});

test("args that repeat a long field beyond what a run can hold are refused", () => {
  const valueFrom = { fieldRef: { fieldPath: "metadata.annotations['long']" } };
  const args = Array.from({ length: 20 }, (_, index) => ({ name: `arg${index}`, valueFrom }));
  const world = new World(stepping({ analysis: { ...analysis, args } }));
  world.rollout.metadata.annotations = { long: "x".repeat(100_000) };
  expectInvalid(world, "the args have more than 1572864 characters together");
});
