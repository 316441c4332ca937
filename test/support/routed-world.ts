// The real Rollout reconciler, Route handler and routers, against a model of the cluster.
import assert from "node:assert";
import { isMemberOf, isPodReady, keyOf } from "@slipway/resources";
import { satisfies } from "../../packages/cluster/src/query.ts";
import { routerOver } from "../../services/analysis/src/rollouts/router.ts";
import { Crash, DrivenWorld } from "../../services/analysis/src/rollouts/testing/driven-world.ts";
import { cleanupReconcilers } from "../../services/traffic/src/cleanup/index.ts";
import { routeApi } from "../../services/traffic/src/route/api.ts";

export const readyPods = (world, selector) =>
  world
    .all("Pod")
    .filter(isPodReady)
    .filter(({ metadata }) =>
      Object.entries(selector).every(([key, value]) => value === undefined || metadata.labels[key] === value),
    );

export class RoutedWorld extends DrivenWorld {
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
      get: async ({ group, kind }, { name }) =>
        group.endsWith("containo.us") ? undefined : this.get(kind, name),
      refresh: async ({ kind }, { name }) => this.get(kind, name),
      list: async (kind, query = {}) =>
        this.all(kind.kind).filter((object) => isMemberOf(kind, object) && satisfies(object, query)),
      create: async (kind, draft) => this.#write({ verb: "create", kind, draft }),
      patch: async (kind, object, patch) => this.#write({ verb: "patch", kind, object, patch }),
    },
  });

  /** A world in which the first revision is healthy behind the model's router. */
  static async behind({ objects }, spec) {
    const world = new this(spec);
    for (const [kind, draft] of Object.entries(objects)) world.add(kind, draft);
    await world.rest();
    assert.equal(world.status.phase, "Healthy", world.status.message);
    return world;
  }

  /** Runs the traffic service's clean-up of every object, until it has nothing to write. */
  async cleanUp() {
    const reader = { get: async ({ kind }, { name }) => this.get(kind, name) };
    for (const reconciler of cleanupReconcilers({ scope: { handles: () => true } })) {
      for (const { metadata } of this.all(reconciler.kind.kind)) {
        for (let round = 0; ; round++) {
          assert(round < 5, "the clean-up never stops");
          const observed = await reconciler.observe({ key: keyOf(metadata), reader });
          const [release] = observed ? reconciler.plan(observed).effects : [];
          if (release === undefined) break;
          this.execute(release.write);
        }
      }
    }
    return this.syncEndpoints();
  }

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
    return this;
  }

  route(wanted) {
    return this.#router(this.rollout, wanted, { checkLive: false, earlierVersions: [], leave: [] });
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
