// The objects of examples/canary/. They are here too because the installed program has no files beside it.
import type { Manifest } from "@slipway/install";
import { SIM_ERROR_RATE } from "../node/behaviour.ts";

export const APP = "checkout";

export interface Release {
  readonly version: string;
  /** The share of its requests that fail. */
  readonly errorRate?: number;
}

export const FIRST: Release = { version: "1.0" };
export const GOOD: Release = { version: "1.1", errorRate: 0.01 };
export const BAD: Release = { version: "1.2", errorRate: 0.3 };

function imageOf({ version }: Release): string {
  return `example.com/${APP}:${version}`;
}

export function podTemplateOf(release: Release): object {
  const { errorRate } = release;
  return {
    metadata: {
      labels: { app: APP },
      ...(errorRate !== undefined && { annotations: { [SIM_ERROR_RATE]: String(errorRate) } }),
    },
    spec: { containers: [{ name: APP, image: imageOf(release), ports: [{ containerPort: 8080 }] }] },
  };
}

export const service = (name: string): Manifest => ({
  apiVersion: "v1",
  kind: "Service",
  metadata: { name },
  spec: { selector: { app: APP }, ports: [{ port: 80, targetPort: 8080 }] },
});

const requestRate = (filter: string): string =>
  `sum(rate(http_requests_total{namespace="{{args.namespace}}", rollouts_pod_template_hash="{{args.version}}"${filter}}[15s]))`;

const template: Manifest = {
  apiVersion: "argoproj.io/v1alpha1",
  kind: "AnalysisTemplate",
  metadata: { name: "success-rate" },
  spec: {
    args: [{ name: "namespace" }, { name: "version" }],
    metrics: [
      {
        name: "success-rate",
        initialDelay: "3s",
        interval: "2s",
        count: 40,
        consecutiveSuccessLimit: 3,
        failureLimit: 1,
        inconclusiveLimit: 30,
        successCondition: "len(result) > 0 && result[0] >= 0.95",
        failureCondition: "len(result) > 0 && result[0] < 0.95",
        provider: { prometheus: { query: `${requestRate(', code!~"5.."')}\n/\n${requestRate("")}\n` } },
      },
    ],
  },
};

const gate = {
  templates: [{ templateName: template.metadata.name }],
  args: [
    { name: "namespace", valueFrom: { fieldRef: { fieldPath: "metadata.namespace" } } },
    { name: "version", valueFrom: { podTemplateHashValue: "Latest" } },
  ],
};

export function canaryRollout(podTemplate: object, analysis: object): Manifest {
  return {
    apiVersion: "argoproj.io/v1alpha1",
    kind: "Rollout",
    metadata: { name: APP },
    spec: {
      replicas: 5,
      selector: { matchLabels: { app: APP } },
      template: podTemplate,
      strategy: {
        canary: {
          stableService: `${APP}-stable`,
          canaryService: `${APP}-canary`,
          steps: [{ setWeight: 20 }, { analysis }, { setWeight: 60 }, { pause: { duration: "3s" } }],
        },
      },
    },
  };
}

/** In the order to create them: a Rollout is invalid until what it names exists. */
export const MANIFESTS = [
  service(`${APP}-stable`),
  service(`${APP}-canary`),
  template,
  canaryRollout(podTemplateOf(FIRST), gate),
];
