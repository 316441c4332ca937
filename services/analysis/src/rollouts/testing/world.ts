// A model of a cluster for the pure planner: an API server, the ReplicaSet controller, a kubelet and a router,
// each moved by hand.
import {
  controllerReference,
  isControlledBy,
  isMemberOf,
  isPodReady,
  MANAGED_BY_ANNOTATION,
  POD_HASH_LABEL,
  RoutedPod,
  selects,
  servicesNamedBy,
  timestamp,
} from "@slipway/resources";
import { plan } from "../plan.ts";
import { areAllPods } from "../pods.ts";
import { mayHaveStrays, strayAmong } from "../sets/stable.ts";
import { isRoutedByLabel } from "../sets/traffic-label.ts";
import { check, labels, podTemplate } from "./manifests.ts";

function merged(target, patch) {
  if (typeof patch !== "object" || patch === null || Array.isArray(patch)) return patch;
  const result = typeof target === "object" && target !== null ? { ...target } : {};
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete result[key];
    else if (value !== undefined) result[key] = merged(result[key], value);
  }
  return result;
}

const asJson = (value) => JSON.parse(JSON.stringify(value));

export class World {
  now = Date.parse("2030-01-01T00:00:00Z");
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
  #objects = new Map();
  #serial = 0;

  constructor(spec, metadata = {}) {
    this.add("Rollout", { metadata: { name: "web", ...metadata }, spec });
    for (const name of servicesNamedBy(this.rollout))
      this.add("Service", { metadata: { name }, spec: { selector: labels } });
  }

  /** A world in which the first revision is healthy. */
  static healthy(spec, metadata = {}) {
    const world = new this(spec, metadata).settle().wait(1);
    world.events = [];
    world.writes = [];
    world.podLists = 0;
    return world;
  }

  // The API server.

  /** Changes whenever any object does. */
  get version() {
    return this.#serial;
  }

  all(kind) {
    return [...(this.#objects.get(kind)?.values() ?? [])];
  }

  get(kind, name) {
    return this.#objects.get(kind)?.get(name);
  }

  add(kind, draft) {
    const serial = String(++this.#serial);
    const identity = {
      namespace: "ns",
      uid: `uid-${serial}`,
      resourceVersion: serial,
      generation: 1,
      creationTimestamp: timestamp(this.now),
    };
    const object = {
      apiVersion: "v1",
      kind,
      ...asJson(draft),
      metadata: { ...identity, ...asJson(draft.metadata) },
    };
    this.#objects.set(kind, (this.#objects.get(kind) ?? new Map()).set(object.metadata.name, object));
    return object;
  }

  patch(kind, name, patch) {
    const before = this.get(kind, name);
    const generation = before.metadata.generation + Number("spec" in patch);
    this.#objects
      .get(kind)
      .set(
        name,
        merged(merged(before, patch), { metadata: { generation, resourceVersion: String(++this.#serial) } }),
      );
    return this;
  }

  remove(kind, name) {
    this.#objects.get(kind)?.delete(name);
    this.#serial++;
    return this;
  }

  // What there is to see.

  get rollout() {
    return this.get("Rollout", "web");
  }

  get status() {
    return this.rollout.status ?? {};
  }

  get runs() {
    return this.all("AnalysisRun");
  }

  get reasons() {
    return this.events.map(({ reason }) => reason);
  }

  condition(type) {
    return this.status.conditions?.find((condition) => condition.type === type);
  }

  set(version) {
    return this.all("ReplicaSet").find(
      ({ spec }) => spec.template.spec.containers[0].image === `web:${version}`,
    );
  }

  hash(version) {
    return this.set(version)?.metadata.labels[POD_HASH_LABEL];
  }

  sizes() {
    return Object.fromEntries(
      this.all("ReplicaSet").map(({ spec }) => [
        spec.template.spec.containers[0].image.slice(4),
        spec.replicas,
      ]),
    );
  }

  podsOf(set) {
    return this.all("Pod").filter((pod) => isControlledBy(pod, set));
  }

  /** The ready pods that a set will keep. */
  serving(set) {
    return set === undefined ? 0 : Math.min(this.podsOf(set).filter(isPodReady).length, set.spec.replicas);
  }

  selected(service) {
    return this.get("Service", service).spec.selector[POD_HASH_LABEL];
  }

  setBehind(service) {
    return this.all("ReplicaSet").find(
      ({ metadata }) => metadata.labels[POD_HASH_LABEL] === this.selected(service),
    );
  }

  // What users do.

  edit(spec) {
    return this.patch("Rollout", "web", { spec });
  }

  editStatus(status) {
    return this.patch("Rollout", "web", { status });
  }

  release(version) {
    return this.wait(1).edit({ template: podTemplate(version) });
  }

  resume() {
    return this.editStatus({ pauseConditions: null });
  }

  /** As `kubectl delete` does, with or without `--cascade=orphan`. */
  deleteSet(set, { orphan = false } = {}) {
    for (const { metadata } of this.podsOf(set)) {
      if (orphan) this.patch("Pod", metadata.name, { metadata: { ownerReferences: null } });
      else this.remove("Pod", metadata.name);
    }
    return this.remove("ReplicaSet", set.metadata.name);
  }

  wait(seconds) {
    this.now += seconds * 1000;
    return this;
  }

  // The other controllers.

  /** Adopts, creates and deletes pods to match each set's size, unready ones first, as the ReplicaSet controller does. */
  syncPods() {
    for (const set of this.all("ReplicaSet")) {
      for (const { metadata } of this.all("Pod")) {
        if (!metadata.ownerReferences && selects(set.spec.selector, metadata.labels))
          this.patch("Pod", metadata.name, { metadata: { ownerReferences: [controllerReference(set)] } });
      }
      const pods = this.podsOf(set).toSorted((a, b) => Number(isPodReady(b)) - Number(isPodReady(a)));
      for (const { metadata } of pods.slice(set.spec.replicas)) this.remove("Pod", metadata.name);
      for (let count = pods.length; count < set.spec.replicas; count++) {
        const name = `${set.metadata.name}-${this.#serial}`;
        this.add("Pod", {
          metadata: { ...set.spec.template.metadata, name, ownerReferences: [controllerReference(set)] },
        });
      }
    }
    return this;
  }

  syncStatus() {
    for (const set of this.syncPods().all("ReplicaSet")) {
      const pods = this.podsOf(set);
      const ready = pods.filter(isPodReady).length;
      const status = {
        replicas: pods.length,
        fullyLabeledReplicas: pods.filter(({ metadata }) =>
          selects({ matchLabels: set.spec.template.metadata.labels }, metadata.labels),
        ).length,
        readyReplicas: ready,
        availableReplicas: ready,
        observedGeneration: set.metadata.generation,
      };
      if (Object.entries(status).some(([key, value]) => set.status?.[key] !== value))
        this.patch("ReplicaSet", set.metadata.name, { status });
    }
    return this;
  }

  setReady(pods, ready = true) {
    for (const pod of pods.filter((each) => isPodReady(each) !== ready)) {
      this.patch("Pod", pod.metadata.name, {
        status: { conditions: [{ type: "Ready", status: ready ? "True" : "False" }] },
      });
    }
    return this;
  }

  /** Ends every unfinished run, or those of one type. */
  finishRuns(phase, type?, message?) {
    for (const { metadata, status } of this.runs) {
      const isOpen = status === undefined || status.phase === "Running";
      if (isOpen && (type === undefined || metadata.labels["rollout-type"] === type)) {
        this.patch("AnalysisRun", metadata.name, { status: { phase, message } });
      }
    }
    return this;
  }

  /** Gives every unfinished run this result for its one metric. */
  measure(result) {
    for (const { metadata, status } of this.runs) {
      if ((status?.phase ?? "Running") !== "Running") continue;
      const metricResults = [{ name: "ok", phase: "Running", ...result }];
      this.patch("AnalysisRun", metadata.name, { status: { phase: "Running", metricResults } });
    }
    return this;
  }

  /** A terminated run ends Successful whatever it measured, which is what makes cancelling one dangerous. */
  endTerminated() {
    for (const kind of ["AnalysisRun", "Experiment"]) {
      for (const { metadata, spec, status } of this.all(kind)) {
        if (spec.terminate && (status?.phase ?? "Running") === "Running")
          this.patch(kind, metadata.name, { status: { phase: "Successful" } });
      }
    }
    return this;
  }

  // Slipway.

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
      const [serial, writes] = [this.#serial, this.writes.length];
      yield round;
      this.endTerminated().syncPods();
      if (ready) this.setReady(this.all("Pod"));
      this.syncStatus();
      if (writes === this.writes.length && serial === this.#serial) return;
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
