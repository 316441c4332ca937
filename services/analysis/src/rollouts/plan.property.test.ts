import assert from "node:assert";
import { test } from "@jest/globals";
import fc from "fast-check";
import { gateCheck } from "./testing/gate-check.ts";
import { histories, disruptions, moves, disruptedHistories } from "./testing/histories.ts";
import { analysis, blueGreen, canary, routed, services } from "./testing/manifests.ts";
import { Invariants } from "./testing/invariants.ts";
import { DrivenWorld } from "./testing/driven-world.ts";

const RUNS = Number(process.env.PROPERTY_RUNS ?? 30);
const SEED = Number(process.env.PROPERTY_SEED ?? 1);

const some = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const among = fc.constantFrom;
const replicas = fc.oneof(
  { weight: 15, arbitrary: fc.integer({ min: 1, max: 12 }) },
  { weight: 1, arbitrary: fc.constant(0) },
);
const basicSteps = [
  among(0, 1, 20, 33, 50, 95, 100).map((setWeight) => ({ setWeight })),
  among({ pause: {} }, { pause: { duration: 10 } }, { analysis }),
];
const scaleStep = among({ replicas: 0 }, { replicas: 2 }, { weight: 50 }, { matchTrafficWeight: true }).map(
  (setCanaryScale) => ({ setCanaryScale }),
);
const stepsFrom = (...kinds) => fc.array(fc.oneof(...kinds), { maxLength: 5 });
const metadata = { labels: { role: "new" } };

const common = some({
  rollbackWindow: among({ revisions: 2 }),
  revisionHistoryLimit: among(1, 10),
  progressDeadlineAbort: among(true),
});

const basicCanaries = fc
  .tuple(
    stepsFrom(...basicSteps),
    among(
      {},
      { maxSurge: 0, maxUnavailable: 1 },
      { maxSurge: 1, maxUnavailable: 0 },
      { maxSurge: "100%", maxUnavailable: "50%" },
      { maxSurge: 0, maxUnavailable: "1%" },
    ),
    some({ analysis: among(analysis, { ...analysis, startingStep: 1 }), canaryMetadata: among(metadata) }),
    among({}, services),
    common,
  )
  .map(([steps, limits, extras, named, spec]) => canary({ steps, ...limits, ...extras, ...named }, spec));

const routedCanaries = fc
  .tuple(
    stepsFrom(...basicSteps, scaleStep),
    some({
      analysis: among(analysis),
      dynamicStableScale: among(true),
      abortScaleDownDelaySeconds: among(0, 5),
      minPodsPerReplicaSet: among(2),
      scaleDownDelayRevisionLimit: among(0, 1),
    }),
    among(routed, { trafficRouting: {}, pingPong: { pingService: "ping", pongService: "pong" } }),
    common,
  )
  .map(([steps, extras, routing, spec]) => canary({ steps, ...extras, ...routing }, spec));

const blueGreens = fc
  .tuple(
    some({
      prePromotionAnalysis: among(analysis),
      postPromotionAnalysis: among(analysis),
      previewReplicaCount: among(1, 3),
      autoPromotionEnabled: among(false),
      autoPromotionSeconds: among(10),
      abortScaleDownDelaySeconds: among(0, 5),
      scaleDownDelaySeconds: among(0, 5),
      previewMetadata: among(metadata),
    }),
    common,
  )
  .map(([settings, spec]) => blueGreen(settings, spec));

/** With nothing in its way, an update ends promoted or aborted, and then the plan stays empty. */
async function assertComesToRest(world: DrivenWorld) {
  Object.assign(world, { fresh: true, isTrafficUp: true });
  world.edit({ paused: false, minReadySeconds: null });
  await world.rest();
  if (world.condition("ScaledToZero")) await world.edit({ replicas: 3 }).rest();
  for (let round = 0; round < 10 && world.status.phase !== "Healthy" && !world.status.abort; round++) {
    await world.finishRuns("Successful").resume().rest();
  }
  await world.wait(32).rest();

  const { status, rollout } = world;
  const stable = world.all("ReplicaSet").find(({ metadata }) => metadata.name.endsWith(status.stableRS));
  assert.equal(status.phase, status.abort ? "Degraded" : "Healthy", status.message);
  assert.equal(stable.spec.replicas, rollout.spec.replicas);
  const keepsAborted =
    status.abort &&
    (rollout.spec.strategy.canary ?? rollout.spec.strategy.blueGreen).abortScaleDownDelaySeconds === 0;
  for (const { metadata, spec } of world.all("ReplicaSet")) {
    const isKept =
      metadata.name === stable.metadata.name ||
      (keepsAborted && metadata.name.endsWith(status.currentPodHash));
    assert(isKept || spec.replicas === 0, `${metadata.name} still has pods`);
  }
  assert.equal(await world.wait(3600).drive(), 0);
  assert.equal(world.lastPlan.wakeAt, undefined);
}

test.each([
  ["canaries without a router", basicCanaries],
  ["canaries with a router", routedCanaries],
  ["blue-green updates", blueGreens],
])("%s keep every invariant through any history", async (_name, specs) => {
  await fc.assert(
    fc.asyncProperty(specs, replicas, histories, async (spec, count, history) => {
      const world = DrivenWorld.healthy({ ...spec, replicas: count });
      Invariants.checkedIn(world);
      world.release("v2");
      for (const [name, n] of history) await moves[name](world, n);
      await assertComesToRest(world);
    }),
    { seed: SEED, numRuns: RUNS },
  );
});

test("no revision becomes stable without its gates, a recorded waiver, or having been stable before", async () => {
  const steps = [{ setWeight: 25 }, { analysis }, { pause: { duration: 10 } }];
  const specs = among(
    canary({ steps, ...services }),
    canary({ steps, analysis, ...routed }),
    blueGreen({ prePromotionAnalysis: analysis, postPromotionAnalysis: analysis }),
  );
  const windows = among(undefined, { revisions: 3 }, { revisions: 3 });
  await fc.assert(
    fc.asyncProperty(specs, windows, disruptedHistories, async (spec, rollbackWindow, history) => {
      const world = DrivenWorld.healthy({ ...spec, replicas: 3, rollbackWindow });
      world.onWrite = gateCheck(world);
      world.release("v2");
      for (const [name, n] of history) await (moves[name] ?? disruptions[name])(world, n);
      await world.rest();
    }),
    { seed: SEED, numRuns: RUNS },
  );
});
