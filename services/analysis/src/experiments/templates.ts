import {
  type ExperimentTemplate,
  type ExperimentTemplateStatus,
  type ReplicaSet,
  timestamp,
} from "@slipway/resources";
import { bestIn, type Scores } from "../progress/best.ts";
import { childFor, hashOf, sizeOf } from "./children.ts";
import { ensureService, ensureReplicaSet } from "./ensure.ts";
import type { Assessment, Observed } from "./model.ts";
import { progressDeadlineSeconds } from "./timing.ts";

type Counts = Record<"replicas" | "updatedReplicas" | "readyReplicas" | "availableReplicas", number>;

const MEASURES = ["replicas", "readyReplicas", "availableReplicas"] as const;

interface TemplateAssessment extends Assessment<ExperimentTemplateStatus> {
  /** The highest pod counts since the template became short of pods. Absent when it has enough. */
  readonly best?: Scores;
}

/** One template of an Experiment that has not ended. */
export function assessTemplate(
  template: ExperimentTemplate,
  previous: ExperimentTemplateStatus | undefined,
  observed: Observed,
  now: number,
): TemplateAssessment {
  if (previous !== undefined && hasFailed(previous)) return { status: previous, effects: [] };

  const { name } = template;
  const set = childFor(name, observed.sets);
  const pods = ensureReplicaSet(template, previous?.collisionCount, observed);
  const service = ensureService(template, pods.set, observed);
  const effects = [...pods.effects, ...service.effects];

  const counts = countsOf(set);
  // Only a new highest count is progress, so a pod whose readiness flaps does not extend the deadline.
  const isNewWait = effects.length > 0 || previous?.status !== "Progressing";
  const stored = bestIn(observed.experiment.status?.conditions);
  const bestBefore = (measure: (typeof MEASURES)[number]): number =>
    isNewWait ? 0 : (stored?.[`${name}.${measure}`] ?? previous[measure]);
  const best = Object.fromEntries(
    MEASURES.map((measure) => [`${name}.${measure}`, Math.max(bestBefore(measure), counts[measure])]),
  );
  const isRunning =
    set !== undefined && isAvailable(set, sizeOf(template)) && service.waitingFor === undefined;
  const progressed = isRunning
    ? previous?.status !== "Running"
    : isNewWait || MEASURES.some((measure) => counts[measure] > bestBefore(measure));
  const lastTransitionTime = (progressed ? undefined : previous?.lastTransitionTime) ?? timestamp(now);
  const { collisionCount } = pods;
  const common = {
    name,
    ...counts,
    collisionCount,
    lastTransitionTime,
    podTemplateHash: hashOf(pods.set),
    serviceName: service.serviceName,
  };

  const error = pods.error ?? service.error;
  if (error !== undefined) return { status: { ...common, status: "Error", message: error }, effects: [] };
  if (isRunning) return { status: { ...common, status: "Running" }, effects };

  const seconds = progressDeadlineSeconds(observed.experiment.spec);
  const deadline = Date.parse(lastTransitionTime) + seconds * 1000;
  if (now < deadline)
    return {
      status: { ...common, status: "Progressing", message: service.waitingFor },
      effects,
      wakeAt: deadline,
      best,
    };
  const message = `Template '${name}' exceeded its progressDeadlineSeconds (${seconds})`;
  return { status: { ...common, status: "Failed", message }, effects: [] };
}

/** The status of a template once the Experiment has ended: its phase is final, and its counts follow its ReplicaSet. */
export function concludedTemplate(
  previous: ExperimentTemplateStatus,
  { sets, services }: Observed,
): ExperimentTemplateStatus {
  const set = childFor(previous.name, sets);
  return {
    ...previous,
    ...(!hasFailed(previous) && { status: "Successful", message: undefined }),
    ...countsOf(set),
    podTemplateHash: set && hashOf(set),
    serviceName: childFor(previous.name, services)?.metadata.name,
  };
}

function hasFailed({ status }: ExperimentTemplateStatus): boolean {
  return status === "Failed" || status === "Error";
}

function countsOf(set: ReplicaSet | undefined): Counts {
  const { replicas = 0, readyReplicas = 0, availableReplicas = 0 } = set?.status ?? {};
  return { replicas, updatedReplicas: replicas, readyReplicas, availableReplicas };
}

function isAvailable({ metadata, spec, status }: ReplicaSet, size: number): boolean {
  const isCurrent = (status?.observedGeneration ?? 0) >= (metadata.generation ?? 0);
  return isCurrent && spec.replicas === size && (status?.availableReplicas ?? 0) >= size;
}
