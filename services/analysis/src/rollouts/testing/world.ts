import {
  isControlledBy,
  isMemberOf,
  MANAGED_BY_ANNOTATION,
  POD_HASH_LABEL,
  RoutedPod,
} from "@slipway/resources";
import { plan } from "../plan.ts";
import { areAllPods } from "../pods.ts";
import { mayHaveStrays, strayAmong } from "../sets/stable.ts";
import { isRoutedByLabel } from "../sets/traffic-label.ts";
import { Cluster } from "./cluster.ts";
import { check } from "./manifests.ts";

/** The model of a cluster, with the pure planner and a router acting on it. */
export class World extends Cluster {
  fresh = true;
  isTrafficUp = true;
  /** Why the traffic service rejects the weights, if it does. */
  routeRejection: string | undefined;
  managedRoutes = [];
  endpointsFollow = true;
  /** What the router says of the weights. While it is false, the old ones stay in effect. */
  verified: boolean | undefined;
  /** The share of requests that each Service really gets. */
  weights: Record<string, number> = {};
  templates = { namespaced: new Map([["check", { spec: check }]]), cluster: new Map() };
  events = [];
  writes = [];
  lastPlan;
  /** How often Slipway has listed pods from the API server. */
  podLists = 0;
  /** Called around each write of the planner's: it returns a function to call once the write is made. */
  onWrite = (_write) => () => {};

  /** A world in which the first revision is healthy. */
  static healthy(spec, metadata = {}) {
    const world = new this(spec, metadata).settle().wait(1);
    world.events = [];
    world.writes = [];
    world.podLists = 0;
    return world;
  }

  get reasons() {
    return this.events.map(({ reason }) => reason);
  }

  observe(rejections = []) {
    const { rollout, fresh, templates } = this;
    const owned = (kind) => this.all(kind).filter((object) => isControlledBy(object, rollout));
    const { kind, name } = rollout.spec.workloadRef ?? {};
    const replicaSets = this.all("ReplicaSet").filter(
      (set) => !set.metadata.ownerReferences?.length || isControlledBy(set, rollout),
    );
    const onBus = this.all("Pod").filter((pod) => isMemberOf(RoutedPod, pod));
    return {
      rollout,
      workload: this.get(kind, name),
      replicaSets,
      pods:
        replicaSets.some(isRoutedByLabel) && areAllPods(onBus, { rollout, replicaSets }) ? onBus : undefined,
      strayPods: [],
      services: this.all("Service"),
      runs: owned("AnalysisRun"),
      experiments: owned("Experiment"),
      templates,
      fresh,
      rejections,
    };
  }

  /** The observation once a plan has asked for the pods. */
  withPods(observed = this.observe()) {
    this.podLists++;
    const pods = this.all("Pod");
    const strayPods = mayHaveStrays(observed) ? strayAmong(pods, observed.rollout) : [];
    return { ...observed, pods, strayPods, route: observed.route?.error && observed.route };
  }

  /**
   * Plans and applies once, and dies after `maxWrites`. Returns how many writes it made. This is synchronous, to keep
   * table tests short. `DrivenWorld` runs the real reconciler and driver.
   */
  pass(maxWrites = Infinity, rejections = []) {
    const made = this.writes.length;
    const routeRejection = this.routeRejection && { reason: "route", message: this.routeRejection };
    let observed = this.observe(rejections);
    for (;;) {
      this.lastPlan = plan(observed, this.now);
      const { verb, wanted } = this.lastPlan.effects[0]?.action ?? {};
      if (verb === "readPods") observed = this.withPods(observed);
      else if (verb !== "route") break;
      else if (routeRejection && !observed.routeRejection) observed = { ...observed, routeRejection };
      else if (this.isTrafficUp) observed = { ...observed, route: this.route(wanted) };
      else observed = { ...observed, route: { error: new Error("traffic is down") } };
    }

    for (const { action, events = [] } of this.lastPlan.effects.slice(0, maxWrites)) {
      const occupant = action.verb === "create" && this.get(action.kind.kind, action.draft.metadata.name);
      if (occupant) {
        this.pass(maxWrites, [...rejections, { reason: "taken", occupant }]);
        break;
      }
      this.execute(action);
      this.events.push(...events);
    }
    return this.writes.length - made;
  }

  /** Makes one write for Slipway. */
  execute(action) {
    this.#write(action, () => this.#apply(action));
  }

  /** Passes, with the other controllers keeping up, until nothing changes. Time stands still. */
  settle({ ready = true } = {}) {
    for (const _round of this.roundsUntilSettled(ready)) this.pass();
    return this;
  }

  /** The caller makes a pass for each round. The other controllers act between rounds. */
  *roundsUntilSettled(ready) {
    for (let round = 0; round < 500; round++) {
      const [version, writes] = [this.version, this.writes.length];
      yield round;
      this.endTerminated().syncPods();
      if (ready) this.setReady(this.all("Pod"));
      this.syncStatus();
      if (writes === this.writes.length && version === this.version) return;
    }
    throw new Error(
      `the planner never stops writing: ${JSON.stringify(this.lastPlan.effects.map(({ action }) => action.patch ?? action.verb))}`,
    );
  }

  #write(write, apply) {
    const check = this.onWrite(write);
    apply();
    this.writes.push(write);
    check();
  }

  #apply(action) {
    if (action.verb === "create") return this.add(action.kind.kind, action.draft);
    if (action.verb === "evict") return this.remove("Pod", action.pod.metadata.name);
    const { name, resourceVersion } = action.object.metadata;
    if (this.get(action.kind.kind, name).metadata.resourceVersion !== resourceVersion)
      throw new Error(`the plan writes ${name} twice`);
    return action.verb === "delete"
      ? this.remove(action.kind.kind, name)
      : this.patch(action.kind.kind, name, action.patch);
  }

  /** Does what the traffic service would. */
  route({ services, weights, managedRoutes = [] }) {
    this.managedRoutes = managedRoutes;
    for (const { name, hash } of services) {
      if (hash === undefined || hash === this.selected(name)) continue;
      const patch = {
        metadata: { annotations: { [MANAGED_BY_ANNOTATION]: "web" } },
        spec: { selector: { [POD_HASH_LABEL]: hash } },
      };
      this.#write({ verb: "pin", service: name }, () => this.patch("Service", name, patch));
    }
    if (weights && this.verified !== false) {
      const wanted = Object.fromEntries(
        [weights.stable, weights.canary, ...(weights.additional ?? [])].map((each) => [
          each.serviceName,
          each.weight,
        ]),
      );
      if (JSON.stringify(wanted) !== JSON.stringify(this.weights))
        this.#write({ verb: "weigh" }, () => (this.weights = wanted));
    }
    return {
      verified: this.verified,
      services: services.map(({ name, verifyEndpoints }) => ({
        name,
        hash: this.selected(name) ?? "",
        endpointsVerified: verifyEndpoints === true && this.endpointsFollow,
      })),
    };
  }
}
