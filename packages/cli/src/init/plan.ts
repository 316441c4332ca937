// Everything that turns a Deployment into a gated canary, in an order in which it can be applied.
import {
  AnalysisTemplate,
  apiVersionOf,
  type CanaryStrategy,
  controllerOf,
  Deployment,
  type GateProposal,
  INSTANCE_ID_LABEL,
  Rollout,
  type Step,
} from "@slipway/resources";
import { objectName } from "@slipway/resources/generated-names";
import type { App } from "./app.ts";
import { changed, type Document, freeName, metadataBeside } from "./document.ts";
import { allOf } from "./kinds.ts";
import { titleOf } from "./routers/routing.ts";
import { planTraffic } from "./traffic.ts";

/** The second step shows what only fails under load. */
export const WEIGHTS = [20, 50] as const;

const GATE_ARGS = [
  { name: "namespace", valueFrom: { fieldRef: { fieldPath: "metadata.namespace" } } },
  { name: "canary", valueFrom: { podTemplateHashValue: "Latest" } },
  { name: "stable", valueFrom: { podTemplateHashValue: "Stable" } },
];

export function planCanary(app: App, gate: GateProposal): { documents: Document[]; notes: string[] } {
  const { deployment, neighbours, autoscalers } = app;
  const { name } = deployment.metadata;
  const traffic = planTraffic(app);
  const templateName = freeName(`${name}-judge`, allOf(AnalysisTemplate, neighbours), objectName);
  const check: Step = gate.spec
    ? { analysis: { templates: [{ templateName }], args: GATE_ARGS } }
    : { pause: {} };
  const steps = WEIGHTS.flatMap((setWeight) => [{ setWeight }, check]);

  const template = {
    comment: "New: fails a canary that has more errors or slow requests than the stable revision.",
    object: {
      apiVersion: apiVersionOf(AnalysisTemplate),
      kind: AnalysisTemplate.kind,
      metadata: metadataBeside(deployment, templateName),
      spec: gate.spec,
    },
  };
  const scaleTargetRef = { apiVersion: apiVersionOf(Rollout), kind: Rollout.kind, name };
  return {
    documents: [
      ...(gate.spec ? [template] : []),
      ...traffic.documents,
      rolloutOf(app, { ...traffic.strategy, steps }),
      ...autoscalers.map((each) =>
        changed(
          each,
          { ...each.spec, scaleTargetRef: { ...each.spec?.scaleTargetRef, ...scaleTargetRef } },
          "scales the Rollout, in place of the Deployment.",
        ),
      ),
    ],
    notes: [
      ...traffic.notes,
      ...notesOn(app),
      ...gate.notes,
      ...(gate.spec ? [] : [`No gate was written, so each step waits for \`slipway promote ${name}\`.`]),
      "Nothing was changed. Once you have applied this, a change to the Deployment's pod template starts a canary.",
      // Any sooner, `kubectl apply` would reset the Deployment to one replica while its pods still serve.
      "When the Rollout is Healthy, and not before, take `replicas` out of the Deployment's manifest.",
    ],
  };
}

function rolloutOf({ deployment, autoscalers, isBesideArgo }: App, canary: CanaryStrategy): Document {
  const { name } = deployment.metadata;
  const { replicas, minReadySeconds, progressDeadlineSeconds, revisionHistoryLimit, strategy } =
    deployment.spec;
  const { maxSurge, maxUnavailable } = strategy?.rollingUpdate ?? {};
  return {
    comment:
      "New: takes over the Deployment's pods one by one, and from then on releases its pod template as a canary.",
    object: {
      apiVersion: apiVersionOf(Rollout),
      kind: Rollout.kind,
      metadata: metadataBeside(deployment, name, isBesideArgo ? { [INSTANCE_ID_LABEL]: "slipway" } : {}),
      spec: {
        // Without `replicas`, a Rollout starts at the Deployment's size, and no later apply undoes an autoscaler's work.
        replicas: autoscalers.length > 0 ? undefined : replicas,
        minReadySeconds: unless(0, minReadySeconds),
        progressDeadlineSeconds: unless(600, progressDeadlineSeconds),
        revisionHistoryLimit: unless(10, revisionHistoryLimit),
        workloadRef: {
          apiVersion: apiVersionOf(Deployment),
          kind: Deployment.kind,
          name,
          scaleDown: "progressively",
        },
        strategy: {
          canary: {
            maxSurge: unless("25%", maxSurge),
            maxUnavailable: unless("25%", maxUnavailable),
            ...canary,
          },
        },
      },
    },
  };
}

/** The API server fills in a Deployment's defaults, and a Rollout has the same ones. */
function unless<T>(byDefault: T, value: T | undefined): T | undefined {
  return value === byDefault ? undefined : value;
}

function notesOn({ deployment, autoscalers, budgets, isBesideArgo }: App): string[] {
  const owner = controllerOf(deployment);
  return [
    ...autoscalers.map((each) => `${titleOf(each)} will scale the Rollout.`),
    ...budgets.map(
      (each) => `${titleOf(each)} needs no change, because the Rollout's pods have the same labels.`,
    ),
    ...(owner
      ? [
          `${owner.kind} ${owner.name} owns the Deployment. Make sure that it does not set the Deployment's replicas.`,
        ]
      : []),
    ...(isBesideArgo ? ['Argo Rollouts is installed, so the Rollout has the instance id "slipway".'] : []),
  ];
}
