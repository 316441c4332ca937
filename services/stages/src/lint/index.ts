// Runs the reconcilers' validation on a manifest. The objects that it refers to may not all be available.
import {
  AnalysisTemplate,
  ClusterAnalysisTemplate,
  ClusterConfig,
  ClusterPromotionTask,
  errorAt,
  errorFromMessage,
  type Finding,
  findRelated,
  isOfKind,
  type KubeObject,
  ProjectConfig,
  PromotionTask,
  referenceFindings,
  type RelatedObjects,
  Stage,
  Warehouse,
} from "@slipway/resources";
import { validateClusterConfig, validateProjectConfig } from "../reconcilers/project-configs/plan.ts";
import { snapshotOf, taskKey } from "../reconcilers/promotions/tasks.ts";
import { byUpstreamStage } from "../reconcilers/stages/indexes.ts";
import { validateStage } from "../reconcilers/stages/validation.ts";
import { WINDOWS_ANNOTATION, windowsAt } from "../reconcilers/stages/windows.ts";
import { TerminalError } from "../model/terminal-error.ts";
import { parseSpec } from "../reconcilers/warehouses/spec.ts";
import { stageExpressionFindings, taskExpressionFindings } from "./scopes.ts";
import { findTask, kindOfTask, stepFindings } from "./steps.ts";

const STEPS = ["spec", "promotionTemplate", "spec", "steps"];

export async function* validate(object: KubeObject, related: RelatedObjects): AsyncGenerator<Finding> {
  const surroundings = { related, namespace: object.metadata.namespace };
  if (isOfKind<Stage>(object, Stage)) {
    yield* stageFindings(object, related);
    yield* stageExpressionFindings(object, surroundings);
  }
  if (isOfKind<Warehouse>(object, Warehouse)) {
    const sourcing = parseSpec(object.spec);
    if ("error" in sourcing)
      yield* sourcing.error.split(/; (?=spec\.)/).map((each) => errorFromMessage(each, "spec"));
  }
  if (isOfKind<ProjectConfig>(object, ProjectConfig)) {
    // Without a namespace, it is not known what the name must be.
    const metadata = { namespace: object.metadata.name, ...object.metadata };
    yield* validateProjectConfig({ ...object, metadata }).map((each) =>
      errorFromMessage(each, "metadata.name"),
    );
  }
  if (isOfKind<ClusterConfig>(object, ClusterConfig))
    yield* validateClusterConfig(object).map((each) => errorFromMessage(each, "metadata.name"));
  for (const kind of [PromotionTask, ClusterPromotionTask]) {
    if (!isOfKind(object, kind)) continue;
    yield* taskExpressionFindings(object, surroundings);
    yield* stepFindings(object.spec.steps, ["spec", "steps"], true);
  }
}

function* stageFindings(stage: Stage, related: RelatedObjects): Generator<Finding> {
  const { requestedFreight, verification, promotionTemplate } = stage.spec;
  const windows = windowsAt(stage.metadata.annotations?.[WINDOWS_ANNOTATION] ?? "", Date.now());
  yield* validateStage(stage, windows).map((each) =>
    errorFromMessage(each, `metadata.annotations[${WINDOWS_ANNOTATION}]`),
  );
  yield* stepFindings(promotionTemplate?.spec.steps ?? [], STEPS, false);
  yield* taskFindings(stage, related);

  for (const [index, { origin, sources }] of requestedFreight.entries()) {
    const field = `spec.requestedFreight[${index}]`;
    yield* referenceFindings(`${field}.origin.name`, Warehouse, origin.name, related);
    for (const [place, name] of (sources.stages ?? []).entries())
      yield* referenceFindings(`${field}.sources.stages[${place}]`, Stage, name, related);
  }
  if (isInClosedCycle(stage, related))
    yield errorAt(
      "spec.requestedFreight",
      "no Freight can arrive: neither this Stage nor any upstream of it has a direct source",
    );
  for (const [index, { kind, name }] of (verification?.analysisTemplates ?? []).entries()) {
    const template = kind === ClusterAnalysisTemplate.kind ? ClusterAnalysisTemplate : AnalysisTemplate;
    yield* referenceFindings(`spec.verification.analysisTemplates[${index}].name`, template, name, related);
  }
}

function* taskFindings(stage: Stage, related: RelatedObjects): Generator<Finding> {
  const tasks = new Map<string, PromotionTask | undefined>();
  for (const [index, { task }] of (stage.spec.promotionTemplate?.spec.steps ?? []).entries()) {
    if (task === undefined) continue;
    yield* referenceFindings(`${STEPS.join(".")}[${index}].task.name`, kindOfTask(task), task.name, related);
    tasks.set(taskKey(task), findTask(task, related));
  }
  try {
    if (tasks.size > 0 && ![...tasks.values()].includes(undefined)) snapshotOf(stage, tasks);
  } catch (error) {
    if (!(error instanceof TerminalError)) throw error;
    yield errorAt(STEPS.join("."), error.message);
  }
}

/** Whether the Stage is in a cycle of Stages, none of which takes Freight from a Warehouse. */
function isInClosedCycle(stage: Stage, related: RelatedObjects): boolean {
  const reached = new Set<Stage | undefined>([stage]);
  for (const each of reached) {
    if (each === undefined || each.spec.requestedFreight.some(({ sources }) => sources.direct)) return false;
    for (const name of byUpstreamStage(each)) reached.add(findRelated(related, Stage, name));
  }
  return (
    reached.size > 1 &&
    [...reached].some((each) => each && byUpstreamStage(each).includes(stage.metadata.name))
  );
}
