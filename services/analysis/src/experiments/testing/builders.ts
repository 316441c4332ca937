import {
  controllerReference,
  type AnalysisRun,
  type AnalysisTemplate,
  type Experiment,
  type ExperimentSpec,
  type ExperimentStatus,
  type ExperimentTemplate,
  EXPERIMENT_NAME_ANNOTATION,
  EXPERIMENT_TEMPLATE_ANNOTATION,
  type Phase,
  POD_HASH_LABEL,
  type ReplicaSet,
  type Service,
  timestamp,
} from "@slipway/resources";
import type { Observed } from "../model.ts";

export const START = Date.parse("2026-01-01T00:00:00Z");
export const after = (seconds: number) => START + seconds * 1000;

export function template(name: string, overrides: Partial<ExperimentTemplate> = {}): ExperimentTemplate {
  const labels = { app: "web" };
  const containers = [{ name: "web", image: "web:2", ports: [{ containerPort: 8080 }] }];
  return {
    name,
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers } },
    ...overrides,
  };
}

function stored(name: string) {
  return {
    name,
    namespace: "shop",
    uid: `uid-${name}`,
    resourceVersion: "1",
    creationTimestamp: timestamp(START),
  };
}

export function experiment(spec: Partial<ExperimentSpec> = {}, status?: ExperimentStatus): Experiment {
  return {
    apiVersion: "argoproj.io/v1alpha1",
    kind: "Experiment",
    metadata: stored("trial"),
    spec: { templates: [template("canary")], ...spec },
    status,
  };
}

function owned(name: string, annotations: object = {}) {
  return {
    ...stored(name),
    ownerReferences: [controllerReference(experiment())],
    annotations: {
      [EXPERIMENT_NAME_ANNOTATION]: "trial",
      [EXPERIMENT_TEMPLATE_ANNOTATION]: "canary",
      ...annotations,
    },
  };
}

/** The canary's set, under a hash that Slipway would not have given it. */
export function set({
  size = 1,
  pods = size,
  available = pods,
  annotations = {},
}: { size?: number; pods?: number; available?: number; annotations?: object } = {}): ReplicaSet {
  const labels = { [POD_HASH_LABEL]: "foreign" };
  return {
    apiVersion: "apps/v1",
    kind: "ReplicaSet",
    metadata: { ...owned("trial-canary", annotations), labels },
    spec: { replicas: size, selector: { matchLabels: labels }, template: template("canary").template },
    status: { replicas: pods, readyReplicas: available, availableReplicas: available },
  };
}

export function service(name = "trial-canary"): Service {
  return { apiVersion: "v1", kind: "Service", metadata: owned(name), spec: {} };
}

const metrics = [{ name: "errors", provider: { web: { url: "http://127.0.0.1/{{args.target}}" } } }];

const analysisTemplate: AnalysisTemplate = {
  apiVersion: "argoproj.io/v1alpha1",
  kind: "AnalysisTemplate",
  metadata: stored("errors"),
  spec: { metrics, args: [{ name: "target", value: "all" }] },
};

export function run(
  phase: Phase,
  { name = "trial-check", message }: { name?: string; message?: string } = {},
): AnalysisRun {
  return {
    apiVersion: "argoproj.io/v1alpha1",
    kind: "AnalysisRun",
    metadata: owned(name),
    spec: { ...analysisTemplate.spec, metrics },
    status: { phase, message, metricResults: [{ name: "errors", phase, count: 1, successful: 1 }] },
  };
}

export function observed(subject: Experiment, overrides: Partial<Observed> = {}): Observed {
  const analysisTemplates = { namespaced: new Map([["errors", analysisTemplate]]), cluster: new Map() };
  return {
    experiment: subject,
    sets: [],
    services: [],
    runs: [],
    analysisTemplates,
    routedHashes: [],
    rejections: [],
    fresh: true,
    ...overrides,
  };
}
