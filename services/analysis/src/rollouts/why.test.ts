import { afterEach, expect, jest, test } from "@jest/globals";
import { FROZEN_ANNOTATION, timestamp } from "@slipway/resources";
import { plan } from "./plan.ts";
import { analysis, blueGreen, canary, routed } from "./testing/manifests.ts";
import { World } from "./testing/world.ts";
import { rolloutExplainer } from "./why.ts";

afterEach(() => void jest.restoreAllMocks());

/** The explanation as lines: its own, then its part's, each with what comes next and its commands. */
async function why(world: World, lastError?: string) {
  jest.spyOn(Date, "now").mockReturnValue(world.now);
  const cluster = {
    get: async ({ kind }, { name }) => world.get(kind, name),
    list: async ({ kind }, { filter = () => true }) => world.all(kind).filter(filter),
    isFresh: () => world.fresh,
  };
  const scope = { decisionFor: () => ({ handled: true, reason: "" }) };
  const explainer = rolloutExplainer({ cluster: { viewer: cluster }, scope }, "slipway", {
    messageOf: () => lastError,
  });
  const { state, message, part, next = [], remedies = [] } = await explainer.explain(world.rollout);
  return {
    summary: `${state}: ${message}`,
    part: part && `${part.state}: ${part.subject.kind} ${part.subject.name} ${part.message}`,
    next: next.map(({ kind }) => kind),
    commands: remedies.map(({ command }) => command.replace(" -n ns", "")),
  };
}

const withSteps = (...steps) => canary({ steps: [{ setWeight: 50 }, ...steps] });
const released = (spec, options?) => World.healthy(spec).release("v2").settle(options);
const pausing = () => released(withSteps({ pause: {} }, { pause: { duration: "1h" } }));
const experiment = { templates: [{ name: "new", specRef: "canary" }] };
const like = (pattern: RegExp) => expect.stringMatching(pattern);

test.each<[string, () => World, object]>([
  ["healthy", () => World.healthy(canary()), { summary: "Settled: is healthy, with no update under way" }],
  [
    "a restart that a budget blocks",
    () => {
      const world = World.healthy(canary()).wait(1);
      const [pod] = world.edit({ restartAt: timestamp(world.now) }).all("Pod");
      const evictionRejections = [{ pod, budgets: ["all"] }];
      for (const { action } of plan({ ...world.withPods(), evictionRejections }, world.now).effects)
        world.execute(action);
      return world;
    },
    {
      summary: "Stuck: cannot restart its pods: PodDisruptionBudget all allows no eviction",
      commands: ["kubectl get poddisruptionbudgets"],
    },
  ],
  [
    "an update at zero replicas",
    () => released(withSteps({ analysis })).edit({ replicas: 0 }).settle(),
    {
      summary: like(/^Waiting: is scaled to zero/),
      commands: ["kubectl scale rollout web --replicas=1", "slipway promote web --full"],
    },
  ],
  [
    "a run that is measuring",
    () => released(withSteps({ analysis })),
    { summary: like(/^Moving: is progressing at step 2 of 2/), next: ["AnalysisRun"] },
  ],
  [
    "a failed run",
    () => released(withSteps({ analysis })).finishRuns("Failed").settle(),
    {
      summary: like(/^Stuck: is aborted: /),
      next: ["AnalysisRun"],
      commands: ["slipway retry web", "slipway undo web --to-revision=1"],
    },
  ],
  [
    "a failed Experiment",
    () => {
      const world = released(withSteps({ experiment }));
      const [{ metadata }] = world.all("Experiment");
      return world.patch("Experiment", metadata.name, { status: { phase: "Failed" } }).settle();
    },
    { summary: like(/^Stuck: is aborted: /), next: ["Experiment"] },
  ],
  [
    "an abort by hand is not blamed on an earlier attempt's run",
    () => {
      const world = released(withSteps({ pause: {} }, { analysis }))
        .resume()
        .settle();
      world.finishRuns("Failed").settle().wait(1).editStatus({ abort: false }).settle();
      expect(world.status.phase).toBe("Paused");
      return world.editStatus({ abort: true }).settle();
    },
    { summary: like(/^Stuck: is aborted: /), next: [] },
  ],
  [
    "a pod that is not ready",
    () => released(withSteps({ analysis }), { ready: false }),
    { summary: like(/^Moving: is progressing/), part: like(/^Moving: Pod web-\S+ is not ready$/) },
  ],
  [
    "a pod that is not ready by the deadline",
    () =>
      released({ ...withSteps({ analysis }), progressDeadlineSeconds: 6 }, { ready: false })
        .wait(10)
        .settle({ ready: false }),
    {
      summary: "Stuck: is past its progress deadline at step 1 of 2",
      part: like(/^Stuck: Pod web-\S+ is not ready$/),
    },
  ],
  [
    "pods that a quota rejects",
    () => {
      const world = released(withSteps(), { ready: false });
      const conditions = [{ type: "ReplicaFailure", status: "True", message: "exceeded quota" }];
      return world.patch("ReplicaSet", world.set("v2").metadata.name, { status: { conditions } });
    },
    { part: like(/^Stuck: ReplicaSet web-\S+ cannot create pods: exceeded quota$/) },
  ],
  [
    "weights that the router has not verified",
    () => {
      const world = World.healthy(canary({ ...routed, steps: [{ setWeight: 50 }, { pause: {} }] }));
      world.verified = false;
      return world.release("v2").settle();
    },
    { summary: like(/^Moving: is progressing at step 1 of 2/), next: ["Route"] },
  ],
  [
    "a pause step",
    pausing,
    {
      summary: "Waiting: is paused at step 2 of 3 until it is promoted",
      commands: ["slipway promote web --revision=2 --step=2", "slipway abort web"],
    },
  ],
  [
    "a timed pause",
    () => pausing().resume().settle(),
    { summary: like(/^Waiting: is paused at step 3 of 3 until 2030-01-01T01:00:\d\dZ$/) },
  ],
  [
    "a manual pause",
    () => pausing().edit({ paused: true }).settle(),
    { summary: "Waiting: was paused by hand" },
  ],
  [
    "a freeze",
    () => pausing().patch("Rollout", "web", { metadata: { annotations: { [FROZEN_ANNOTATION]: "sale" } } }),
    { summary: "Waiting: is frozen: sale", commands: ["slipway thaw"] },
  ],
  [
    "a blue-green preview that waits for a person",
    () => released(blueGreen({ autoPromotionEnabled: false })),
    {
      summary: "Waiting: is paused until it is promoted",
      commands: ["slipway promote web --revision=2", "slipway abort web"],
    },
  ],
  [
    "a missing template",
    () => new World(withSteps({ analysis: { templates: [{ templateName: "gate" }] } })).settle(),
    { summary: like(/^Stuck: is invalid: .*AnalysisTemplate 'gate' not found/), part: undefined, next: [] },
  ],
])("%s", async (_name, arrange, expected) => {
  expect(await why(arrange())).toMatchObject(expected);
});

test("the error of the last pass comes before a pause", async () => {
  const { summary } = await why(pausing(), "the traffic service failed");
  expect(summary).toBe("Stuck: cannot go on: the traffic service failed");
});

test("an abort that the traffic service has not carried out says how much traffic is left", async () => {
  const world = released(canary({ ...routed, steps: [{ setWeight: 25 }, { analysis }] }));
  world.isTrafficUp = false;
  const { summary } = await why(world.finishRuns("Failed").settle(), "the traffic service failed");
  expect(summary).toMatch(
    /^Stuck: has not finished its abort: 25% of traffic still goes to the aborted revision \(the traffic service failed\)\. It is aborted: /,
  );
});
