// Every write of the Rollout reconciler and of the routers is judged as it is made, by each router's own rules.
import assert from "node:assert";
import { test } from "@jest/globals";

import { POD_HASH_LABEL } from "@slipway/resources";
import fc from "fast-check";
import { histories, moves } from "../../services/analysis/src/rollouts/testing/histories.ts";
import { analysis, canary } from "../../services/analysis/src/rollouts/testing/manifests.ts";
import { ROUTED_MODELS } from "../support/routed-model.ts";
import { readyPods, RoutedWorld } from "../support/routed-world.ts";

const RUNS = Number(process.env.PROPERTY_RUNS ?? 30);
const SEED = Number(process.env.PROPERTY_SEED ?? 1);

const routedMoves = {
  ...moves,
  pass: (world) => world.routedPass(),
  crashInPass: (world, n) =>
    world.routedPass(n % 2 ? { trafficWrites: n % 3, analysisWrites: 0 } : { analysisWrites: n % 3 }),
  round: (world) => world.round(),
  settle: (world) => world.rest(),
  settleUnready: (world) => world.rest(false),
  syncStatus: (world) => world.syncStatus().syncEndpoints(),
  crashCanary: (world) => world.setReady(world.podsOf(world.set("v2")), false),
};

/** From now on, a write throws if it sends requests to, or leaves them with, a destination that has no ready pod. */
function forbidEmptyDestinations(world, { shares, needed = () => [] }) {
  const willStay = ({ metadata }) =>
    world
      .all("ReplicaSet")
      .some(
        (set) =>
          set.metadata.labels[POD_HASH_LABEL] === metadata.labels[POD_HASH_LABEL] && set.spec.replicas > 0,
      );
  const starved = () =>
    new Map(
      [...shares(world), ...needed(world)]
        .filter(([, weight, selector]) => weight > 0 && !readyPods(world, selector).some(willStay))
        .map(([name, weight]) => [name, weight]),
    );
  world.onWrite = (write) => {
    const before = starved();
    return () => {
      // Scaling to zero and restarting are what the user asked for.
      if (world.rollout.spec.replicas === 0 || write.verb === "evict") return;
      for (const [name, weight] of starved())
        assert(
          weight <= (before.get(name) ?? 0),
          `after a write to a ${write.kind.kind}, ${name} has weight ${weight} and no ready pod`,
        );
    };
  };
}

/** Once the writes have stopped, the router must divide requests as the status says, by its own rules. */
function expectWeightInEffect(world, { shares, canaryShare, needed = () => [] }) {
  const { conditions = [], canary: { weights } = {} } = world.status;
  const isBlocked = conditions.some(({ type }) => type === "InvalidSpec");
  const hasPods = ([, weight, selector]) => weight === 0 || readyPods(world, selector).length > 0;
  const sides = [weights.stable, weights.canary].map(({ weight, podTemplateHash }) => [
    "",
    weight,
    { [POD_HASH_LABEL]: podTemplateHash },
  ]);
  if (isBlocked || !world.isTrafficUp || !sides.every(hasPods)) return;

  assert([...shares(world), ...needed(world)].every(hasPods), "a destination in use has no ready pod");
  const wanted = weights.canary.weight / (weights.canary.weight + weights.stable.weight);
  if (canaryShare)
    assert(Math.abs(canaryShare(world) - wanted) < 0.005, `${canaryShare(world)} is not ${wanted}`);
}

/** The steps' weights are in percent of `maxTrafficWeight`. */
function specOf(model, { steps, replicas, isDynamic, abortScaleDownDelaySeconds, maxTrafficWeight }) {
  const scaled = (weight) => Math.ceil((weight * (maxTrafficWeight ?? 100)) / 100);
  const settings = {
    ...model.canary,
    trafficRouting: {
      ...model.canary.trafficRouting,
      ...(model.hasHeaderRoutes && { managedRoutes: [{ name: "qa" }] }),
      maxTrafficWeight,
    },
    steps: steps.map((step) => (step.setWeight ? { setWeight: scaled(step.setWeight) } : step)),
    abortScaleDownDelaySeconds,
    dynamicStableScale: isDynamic && !model.keepsStableWhole,
  };
  return canary(settings, { replicas });
}

function choicesFor({ hasHeaderRoutes, totals = [undefined] }) {
  const match = [{ headerName: "x-qa", headerValue: { exact: "yes" } }];
  const step = fc.oneof(
    fc.constantFrom(0, 1, 20, 50, 95, 100).map((setWeight) => ({ setWeight })),
    fc.constantFrom({ pause: {} }, { pause: { duration: 10 } }, { analysis }),
    fc.constantFrom(
      { setCanaryScale: { replicas: 2 } },
      { setCanaryScale: { matchTrafficWeight: true } },
      ...(hasHeaderRoutes ? [{ setHeaderRoute: { name: "qa", match } }] : []),
    ),
  );
  return fc.record({
    steps: fc.array(step, { maxLength: 5 }),
    replicas: fc.integer({ min: 1, max: 8 }),
    isDynamic: fc.boolean(),
    abortScaleDownDelaySeconds: fc.constantFrom(undefined, 5),
    maxTrafficWeight: fc.constantFrom(...totals),
  });
}

/** Random histories seldom reach each total with each kind of step, or crash a whole canary. These always do. */
function examplesFor({ totals = [undefined] }) {
  const steps = [20, 0, 100].flatMap((setWeight) => [{ setWeight }, { pause: {} }]);
  const atEachPause = ["settle", "crashCanary", "settleUnready", "settle", "resume"];
  const history = [...atEachPause, ...atEachPause, ...atEachPause].map((name) => [name, 0]);
  return totals.map((maxTrafficWeight) => [
    { steps, replicas: 2, isDynamic: true, maxTrafficWeight },
    history,
  ]);
}

test.each(Object.entries(ROUTED_MODELS))(
  "%s: no write makes requests depend on a destination without a ready pod",
  async (_name, model) => {
    await fc.assert(
      fc.asyncProperty(choicesFor(model), histories, async (choices, history) => {
        const world = await RoutedWorld.behind(model, specOf(model, choices));
        forbidEmptyDestinations(world, model);
        world.release("v2");
        for (const [name, n] of history) {
          await routedMoves[name](world, n);
          if (name.startsWith("settle")) expectWeightInEffect(world, model);
        }

        Object.assign(world, { fresh: true, isTrafficUp: true }).edit({
          paused: false,
          minReadySeconds: null,
        });
        await world.rest();
        if (world.condition("ScaledToZero")) world.edit({ replicas: 3 });
        for (let round = 0; round < 8; round++) await world.finishRuns("Successful").resume().wait(32).rest();
        assert.equal(world.status.phase, world.status.abort ? "Degraded" : "Healthy", world.status.message);
        const serving = model
          .shares(world)
          .flatMap(([, weight, selector]) => (weight > 0 ? readyPods(world, selector) : []));
        assert.deepEqual(
          [...new Set(serving)].map(({ metadata }) => metadata.labels[POD_HASH_LABEL]),
          Array(world.rollout.spec.replicas).fill(world.status.stableRS),
        );
      }),
      { seed: SEED, numRuns: RUNS, examples: examplesFor(model) },
    );
  },
);
