// The `experiment` step: the Rollout's side of it. Experiments have a controller of their own.
import { create, patch, remove } from "@slipway/cluster/writes";
import { sameJson } from "@slipway/kube";
import {
  controllerReference,
  type Destination,
  type Draft,
  Experiment,
  type ExperimentSpec,
  type ExperimentStep,
  type ExperimentTemplate,
  isCompleted,
  isControlledBy,
  isDeleting,
  namespaceOf,
  POD_HASH_LABEL,
  resultOfRun,
  REVISION_ANNOTATION,
  RUN_TERMINATED,
  type RunResult,
} from "@slipway/resources";
import { servicePorts } from "../../experiments/children.ts";
import { resolveArgs } from "../analysis/args.ts";
import {
  firstUsableName,
  isUnrecorded,
  plannedFrom,
  type NameChoice,
  stepIndexOf,
} from "../analysis/naming.ts";
import { expiredHistory } from "../analysis/history.ts";
import { awaitsLoadBalancer } from "../load-balancers.ts";
import { type Effect, normal } from "../observed.ts";
import { withMetadata } from "../sets/ephemeral.ts";
import {
  aborting,
  currentStep,
  isAborted,
  isResumed,
  isRetrying,
  pausing,
  type Update,
  withCanaryStatus,
} from "../update.ts";

export interface ExperimentResult {
  readonly update: Update;
  readonly effects: readonly Effect[];
}

export function currentExperiment(
  { status }: Update,
  experiments: readonly Experiment[],
): Experiment | undefined {
  return experiments.find(({ metadata }) => metadata.name === status.canary?.currentExperiment);
}

/** `occupants` are the Experiments that were found under a name that a create wanted. */
export function reconcileExperiment(
  update: Update,
  experiments: readonly Experiment[],
  occupants: readonly Experiment[],
): ExperimentResult {
  const { phase = "Successful" } = resultOfExperiment(currentExperiment(update, experiments)) ?? {};
  const isRepeated = update.repeatsGate && phase === "Successful";
  const step = isAborted(update) || isRepeated ? undefined : currentStep(update)?.experiment;
  const unreachable = step?.templates.find((template) => isUnreachable(update, template));
  if (unreachable !== undefined) {
    const cause = `Experiment template '${unreachable.name}' has a weight, but its containers declare no port`;
    return reconcileExperiment(aborting(update, cause), experiments, occupants);
  }
  const awaitsArgs =
    update.status.canary?.currentExperiment === undefined &&
    step?.analyses?.some(({ args }) => awaitsLoadBalancer(args, update));
  const choice = step && !awaitsArgs ? chooseExperiment(update, step, experiments, occupants) : undefined;
  const current = choice?.existing;
  const others = experiments.filter((experiment) => experiment !== current);

  const effects: Effect[] = [
    ...(step && choice && !current ? [creation(update, step, choice.name)] : []),
    ...others
      .filter(({ spec, status }) => !spec.terminate && !isCompleted(status?.phase))
      .map((experiment) => ({ action: patch(Experiment, experiment, { spec: { terminate: true } }) })),
    ...expiredHistory(update, others).map((experiment) => ({ action: remove(Experiment, experiment) })),
  ];
  return {
    effects,
    update: withResult(withCanaryStatus(update, { currentExperiment: choice?.name }), current),
  };
}

/** An Experiment gets traffic only while all its pods are there. */
export function experimentDestinations(update: Update, experiments: readonly Experiment[]): Destination[] {
  const { spec, status } = currentExperiment(update, experiments) ?? {};
  if (status?.phase !== "Running" || spec?.terminate) return [];
  return (currentStep(update)?.experiment?.templates ?? []).flatMap(({ name, weight }) => {
    const {
      serviceName,
      podTemplateHash,
      availableReplicas = 0,
    } = status.templateStatuses?.find((each) => each.name === name) ?? {};
    return weight === undefined || !serviceName || availableReplicas === 0
      ? []
      : [{ weight, serviceName, podTemplateHash }];
  });
}

/** Without a port it gets no Service and no requests, so the Experiment would pass having tested nothing. */
function isUnreachable(update: Update, wanted: ExperimentStep["templates"][number]): boolean {
  return Boolean(wanted.weight) && servicePorts(templateOf(update, wanted).template).length === 0;
}

function chooseExperiment(
  update: Update,
  step: ExperimentStep,
  experiments: readonly Experiment[],
  occupants: readonly Experiment[],
): NameChoice<Experiment> {
  const { rollout, status } = update;
  const index = status.currentStepIndex ?? 0;
  const existing = currentExperiment(update, experiments);
  // It may be that of a step that was just skipped.
  const isThisSteps = existing !== undefined && stepIndexOf(existing, update) === index;
  const mustRerun =
    isRetrying(update) || (isResumed(update) && resultOfExperiment(existing)?.phase === "Inconclusive");
  if (isThisSteps && !mustRerun) return { name: existing.metadata.name, existing };

  const spec = specOf(update, step);
  const isReusable = (other: Experiment): boolean =>
    isControlledBy(other, rollout) &&
    !isDeleting(other) &&
    (!isCompleted(other.status?.phase) || isUnrecorded(other, rollout)) &&
    sameJson(other.spec, spec);
  return firstUsableName(update, `-${index}`, "-", [...experiments, ...occupants], isReusable);
}

/** An Experiment's result as its step counts it, or undefined until it ends. */
export function resultOfExperiment(experiment: Experiment | undefined): RunResult | undefined {
  const { spec, status } = experiment ?? {};
  // An Experiment without a duration ends only by being terminated. Its message says whether that cut a run short.
  const isWhole = !spec?.duration && status?.availableAt !== undefined && status.message !== RUN_TERMINATED;
  return isWhole && status.phase === "Successful" ? { phase: "Successful" } : resultOfRun(experiment);
}

/** Why the current Experiment is about to abort the update, if it is. */
export function errorOfExperiment(update: Update, experiments: readonly Experiment[]): string | undefined {
  return isRetrying(update) || update.status.promoteFull
    ? undefined
    : errorOf(currentExperiment(update, experiments));
}

function errorOf(experiment: Experiment | undefined): string | undefined {
  const { phase, message = "" } = experiment?.status ?? {};
  return phase === "Failed" || phase === "Error"
    ? `Experiment analysis phase is error/failed: ${message}`
    : undefined;
}

function withResult(update: Update, experiment: Experiment | undefined): Update {
  if (resultOfExperiment(experiment)?.phase === "Inconclusive")
    return pausing(update, "InconclusiveExperiment");
  const cause = errorOf(experiment);
  return cause === undefined ? update : aborting(update, cause);
}

function creation(update: Update, step: ExperimentStep, name: string): Effect {
  const { rollout, latest } = update;
  const draft: Draft<Experiment> = {
    metadata: {
      name,
      namespace: namespaceOf(rollout),
      labels: { ...rollout.metadata.labels, [POD_HASH_LABEL]: latest.hash },
      annotations: { [REVISION_ANNOTATION]: String(latest.number), ...plannedFrom(rollout) },
      ownerReferences: [controllerReference(rollout)],
    },
    spec: specOf(update, step),
  };
  return {
    action: create(Experiment, draft),
    events: [normal("ExperimentCreated", `Created Experiment '${name}'`)],
  };
}

/** The spec is the one that Argo Rollouts would make, which takes over an Experiment only if the two are equal. */
function specOf(update: Update, { templates, analyses, ...settings }: ExperimentStep): ExperimentSpec {
  return {
    ...settings,
    progressDeadlineSeconds: update.rollout.spec.progressDeadlineSeconds,
    templates: templates.map((template) => templateOf(update, template)),
    analyses: analyses?.map((analysis) => ({
      ...analysis,
      args: analysis.args && resolveArgs(analysis.args, update),
    })),
  };
}

function templateOf(
  { latest, stable }: Update,
  wanted: ExperimentStep["templates"][number],
): ExperimentTemplate {
  const { spec } = (wanted.specRef === "stable" ? stable : latest).set;
  const { name, replicas, metadata = {}, selector = spec.selector, weight, service } = wanted;
  return {
    name,
    replicas,
    minReadySeconds: spec.minReadySeconds,
    selector: metadata.labels
      ? { ...selector, matchLabels: { ...selector.matchLabels, ...metadata.labels } }
      : selector,
    template: withMetadata(spec.template, metadata),
    service: service ?? (weight === undefined ? undefined : {}),
  };
}
