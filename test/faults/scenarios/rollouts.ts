import {
  AnalysisRun,
  Ingress,
  isPodActive,
  isPodReady,
  Pod,
  POD_HASH_LABEL,
  ReplicaSet,
  Rollout,
  Service,
} from "@slipway/resources";
import { App, gate, rolloutManifest } from "../../support/index.ts";
import type { Scenario } from "../support/trial.ts";
import { comparable } from "./comparable.ts";

const REPLICAS = 2;
const WEIGHT = "nginx.ingress.kubernetes.io/canary-weight";

const CANARY = {
  canary: {
    stableService: "stable",
    canaryService: "canary",
    trafficRouting: { nginx: { stableIngress: "web" } },
    scaleDownDelaySeconds: 0,
    abortScaleDownDelaySeconds: 1,
    steps: [{ setWeight: 50 }, { analysis: gate }, { setWeight: 100 }],
  },
};
const BLUE_GREEN = {
  blueGreen: {
    activeService: "active",
    previewService: "preview",
    prePromotionAnalysis: gate,
    scaleDownDelaySeconds: 0,
  },
};

const hashOf = ({ metadata }) => metadata.labels[POD_HASH_LABEL];
const hasPassed = (state) => state.AnalysisRun.some(({ status }) => status?.phase === "Successful");
const selectedBy = (state, name) =>
  state.Service.find(({ metadata }) => metadata.name === name).spec.selector[POD_HASH_LABEL];

/** A pod that its set is about to delete no longer counts. */
function serving(state, hash) {
  const size = state.ReplicaSet.find((set) => hashOf(set) === hash)?.spec.replicas ?? 0;
  return Math.min(
    size,
    state.Pod.filter((pod) => hashOf(pod) === hash && isPodActive(pod) && isPodReady(pod)).length,
  );
}

function canaryFaults(state, old) {
  const [{ status }] = state.Rollout;
  const weight = Math.max(
    0,
    ...state.Ingress.map(({ metadata }) => Number(metadata.annotations?.[WEIGHT] ?? 0)),
  );
  const [stable, canary] = ["stable", "canary"].map((name) => serving(state, selectedBy(state, name)));
  const isAtNewSteps = status.currentPodHash !== old;
  const isPastGate =
    weight > 50 ||
    status.stableRS !== old ||
    selectedBy(state, "stable") !== old ||
    (isAtNewSteps && status.currentStepIndex > 1);
  return [
    isPastGate && !hasPassed(state) && "it went past a gate that had not passed",
    ((weight > 0 && canary === 0) || (weight < 100 && stable === 0)) && "a weight had no endpoints",
    (canary * 100 < weight * REPLICAS || stable * 100 < (100 - weight) * REPLICAS) &&
      "too few pods were available",
  ];
}

function blueGreenFaults(state, old) {
  const active = selectedBy(state, "active");
  return [
    (active !== old || state.Rollout[0].status.stableRS !== old) &&
      !hasPassed(state) &&
      "it went past a gate that had not passed",
    serving(state, active) < REPLICAS && "too few pods were available",
  ];
}

function scenario(name: string, strategy, health: string, violationsIn): Scenario {
  return {
    name,
    kinds: [Rollout, ReplicaSet, Pod, Service, Ingress, AnalysisRun],
    async prepare({ sandbox }) {
      const app = await App.prepare(sandbox, strategy);
      const { ns } = app;
      app.health = health;
      const backend = { service: { name: "stable", port: { number: 80 } } };
      const rules = [{ http: { paths: [{ path: "/", pathType: "Prefix", backend }] } }];
      if (strategy.canary) await ns.create(Ingress, { metadata: { name: "web" }, spec: { rules } });
      await ns.create(Rollout, rolloutManifest(strategy, { replicas: REPLICAS }));
      const { stableRS: old } = await app.expectStatus({ phase: "Healthy" });

      return {
        namespace: ns.name,
        start: () => app.release("v2"),
        isOver: ({ Rollout: [{ status }], Pod: pods }) =>
          status.currentPodHash !== old &&
          status.phase === (health === "good" ? "Healthy" : "Degraded") &&
          status.replicas === REPLICAS &&
          pods.length === REPLICAS,
        violationsIn: (state) => [
          ...violationsIn(state, old),
          state.AnalysisRun.length > 1 && "a second run was made",
        ],
        progressIn: ({ Rollout: [{ status }] }) =>
          status.currentPodHash === old
            ? 0
            : (status.currentStepIndex ?? 0) + Number(status.stableRS !== old),
        outcome: (state) => ({
          rollout: comparable(ns.name, state.Rollout),
          sets: comparable(ns.name, state.ReplicaSet, ({ spec }) => ({ spec })),
          services: comparable(ns.name, state.Service, ({ spec }) => ({ selector: spec.selector })),
          ingresses: comparable(ns.name, state.Ingress),
          runs: comparable(ns.name, state.AnalysisRun, ({ status }) => ({
            annotations: undefined,
            phase: status?.phase,
          })),
        }),
      };
    },
  };
}

export const goodCanary = scenario("good canary", CANARY, "good", canaryFaults);
export const badCanary = scenario("bad canary", CANARY, "bad", canaryFaults);
export const blueGreen = scenario("blue-green", BLUE_GREEN, "good", blueGreenFaults);
