import {
  controllerReference,
  isControlledBy,
  isPodReady,
  POD_HASH_LABEL,
  selects,
  servicesNamedBy,
} from "@slipway/resources";
import { ApiServer } from "./api-server.ts";
import { labels, podTemplate } from "./manifests.ts";

/** A model of a cluster with one Rollout. Its user, ReplicaSet controller, kubelet and runs are each moved by hand. */
export class Cluster extends ApiServer {
  constructor(spec, metadata = {}) {
    super();
    this.add("Rollout", { metadata: { name: "web", ...metadata }, spec });
    for (const name of servicesNamedBy(this.rollout))
      this.add("Service", { metadata: { name }, spec: { selector: labels } });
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
        const name = `${set.metadata.name}-${this.version}`;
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
}
