// The real Rollout reconciler calls the real Route handler and routers, against a model of the cluster. Every write of
// either is judged as it is made.
import assert from "node:assert";
import { test } from "@jest/globals";

import { isPodReady, POD_HASH_LABEL } from "@slipway/resources";
import fc from "fast-check";
import { satisfies } from "../../packages/cluster/src/query.ts";
import { routerOver } from "../../services/analysis/src/rollouts/router.ts";
import { Crash, DrivenWorld } from "../../services/analysis/src/rollouts/testing/driven-world.ts";
import { histories, moves } from "../../services/analysis/src/rollouts/testing/histories.ts";
import { analysis, canary } from "../../services/analysis/src/rollouts/testing/manifests.ts";
import { routeApi } from "../../services/traffic/src/route/api.ts";
import { ROUTED_MODELS } from "../support/routed-model.ts";

const RUNS = Number(process.env.PROPERTY_RUNS ?? 30);
const SEED = Number(process.env.PROPERTY_SEED ?? 1);

const readyPods = (world, selector) =>
  world
    .all("Pod")
    .filter(isPodReady)
    .filter(({ metadata }) =>
      Object.entries(selector).every(([key, value]) => value === undefined || metadata.labels[key] === value),
    );

class RoutedWorld extends DrivenWorld {
  /** How many more writes the traffic service makes before it dies. */
  #writesLeft = Infinity;
  #router = routerOver({
    route: (request) => this.#api.route(request, { caller: { service: "analysis" } }),
  });
  #api = routeApi({
    events: { record() {} },
    cluster: {
      get live() {
        return this;
      },
      get: async ({ kind }, { name }) => this.get(kind, name),
      refresh: async ({ kind }, { name }) => this.get(kind, name),
      list: async ({ kind }, query = {}) => this.all(kind).filter((object) => satisfies(object, query)),
      create: async (kind, draft) => this.#write({ verb: "create", kind, draft }),
      patch: async (kind, object, patch) => this.#write({ verb: "patch", kind, object, patch }),
    },
  });

  #write(action) {
    if (this.#writesLeft-- <= 0) throw new Crash();
    this.execute(action);
  }

  syncEndpoints() {
    for (const { metadata, spec } of this.all("Service")) {
      this.add("EndpointSlice", {
        metadata: { name: metadata.name, labels: { "kubernetes.io/service-name": metadata.name } },
        endpoints: readyPods(this, spec.selector).map((pod) => ({
          targetRef: { kind: "Pod", uid: pod.metadata.uid },
        })),
      });
    }
  }

  route(wanted) {
    return this.#router(this.rollout, wanted, { checkLive: false, leave: [] });
  }

  async routedPass({ trafficWrites = Infinity, analysisWrites = Infinity } = {}) {
    this.#writesLeft = trafficWrites;
    await this.drive(analysisWrites);
  }

  async round(ready = true) {
    await this.routedPass();
    this.endTerminated().syncPods();
    if (ready) this.setReady(this.all("Pod"));
    this.syncStatus().syncEndpoints();
  }

  async rest(ready = true) {
    for (let [round, quiet] = [0, 0]; quiet < 2; round++) {
      assert(round < 300, "the writes never stop");
      const before = this.writes.length;
      await this.round(ready);
      quiet = this.writes.length === before ? quiet + 1 : 0;
    }
  }
}

const routedMoves = {
  ...moves,
  pass: (world) => world.routedPass(),
  crashInPass: (world, n) =>
    world.routedPass(n % 2 ? { trafficWrites: n % 3, analysisWrites: 0 } : { analysisWrites: n % 3 }),
  round: (world) => world.round(),
  settle: (world) => world.rest(),
  settleUnready: (world) => world.rest(false),
  syncStatus: (world) => world.syncStatus().syncEndpoints(),
};

/** From now on, a write throws if it sends requests to, or leaves them with, a destination that has no ready pod. */
function forbidEmptyDestinations(world, { shares }) {
  const willStay = ({ metadata }) =>
    world
      .all("ReplicaSet")
      .some(
        (set) =>
          set.metadata.labels[POD_HASH_LABEL] === metadata.labels[POD_HASH_LABEL] && set.spec.replicas > 0,
      );
  const starved = () =>
    new Map(
      shares(world)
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

function specsFor({ canary: base, hasHeaderRoutes, keepsStableWhole }) {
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
  const trafficRouting = {
    ...base.trafficRouting,
    ...(hasHeaderRoutes && { managedRoutes: [{ name: "qa" }] }),
  };
  return fc
    .tuple(
      fc.array(step, { maxLength: 5 }),
      fc.integer({ min: 1, max: 8 }),
      fc.boolean(),
      fc.constantFrom(undefined, 5),
    )
    .map(([steps, replicas, isDynamic, abortScaleDownDelaySeconds]) =>
      canary(
        {
          ...base,
          trafficRouting,
          steps,
          abortScaleDownDelaySeconds,
          dynamicStableScale: isDynamic && !keepsStableWhole,
        },
        { replicas },
      ),
    );
}

test.each(Object.entries(ROUTED_MODELS))(
  "%s: no write gives weight to a destination without a ready pod",
  async (_name, model) => {
    await fc.assert(
      fc.asyncProperty(specsFor(model), histories, async (spec, history) => {
        const world = new RoutedWorld(spec);
        for (const [kind, draft] of Object.entries(model.objects)) world.add(kind, draft);
        await world.rest();
        assert.equal(world.status.phase, "Healthy", world.status.message);

        forbidEmptyDestinations(world, model);
        world.release("v2");
        for (const [name, n] of history) await routedMoves[name](world, n);

        Object.assign(world, { fresh: true, isTrafficUp: true }).edit({
          paused: false,
          minReadySeconds: null,
        });
        if ((await world.rest()).condition("ScaledToZero")) world.edit({ replicas: 3 });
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
      { seed: SEED, numRuns: RUNS },
    );
  },
);
