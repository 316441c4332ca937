// The checks that the reconcilers make, put to a manifest whose neighbours may not all be at hand.
import {
  AnalysisTemplate,
  ClusterAnalysisTemplate,
  ClusterConfig,
  ClusterPromotionTask,
  fault,
  faultIn,
  isOfKind,
  type Kind,
  type KubeObject,
  neighbour,
  type Neighbours,
  ProjectConfig,
  PromotionTask,
  referenceRemarks,
  type Remark,
  Stage,
  Warehouse,
} from "@slipway/resources";
import { clusterConfigProblems, projectConfigProblems } from "../reconcilers/project-configs/plan.ts";
import { snapshotOf, taskKey, type TaskReference } from "../reconcilers/promotions/tasks.ts";
import { byUpstreamStage } from "../reconcilers/stages/indexes.ts";
import { stageProblems } from "../reconcilers/stages/validation.ts";
import { WINDOWS_ANNOTATION } from "../reconcilers/stages/windows.ts";
import { TerminalError } from "../model/terminal-error.ts";
import { readSpec } from "../reconcilers/warehouses/spec.ts";
import { expressionRemarks, stepRemarks } from "./steps.ts";

const STEPS = ["spec", "promotionTemplate", "spec", "steps"];

export function* validate(object: KubeObject, neighbours: Neighbours): Generator<Remark> {
  if (isOfKind<Stage>(object, Stage)) yield* stageRemarks(object, neighbours);
  if (isOfKind<Warehouse>(object, Warehouse)) {
    const sourcing = readSpec(object.spec);
    if ("problem" in sourcing)
      yield* sourcing.problem.split(/; (?=spec\.)/).map((each) => faultIn(each, "spec"));
  }
  if (isOfKind<ProjectConfig>(object, ProjectConfig)) {
    // Without a namespace, it is not known what the name must be.
    const metadata = { namespace: object.metadata.name, ...object.metadata };
    yield* projectConfigProblems({ ...object, metadata }).map((each) => faultIn(each, "metadata.name"));
  }
  if (isOfKind<ClusterConfig>(object, ClusterConfig))
    yield* clusterConfigProblems(object).map((each) => faultIn(each, "metadata.name"));
  for (const kind of [PromotionTask, ClusterPromotionTask]) {
    if (!isOfKind(object, kind)) continue;
    yield* expressionRemarks(object.spec, ["spec"]);
    yield* stepRemarks(object.spec.steps, ["spec", "steps"], true);
  }
}

function* stageRemarks(stage: Stage, neighbours: Neighbours): Generator<Remark> {
  const { requestedFreight, verification, promotionTemplate } = stage.spec;
  yield* stageProblems(stage).map((each) => faultIn(each, `metadata.annotations[${WINDOWS_ANNOTATION}]`));
  yield* expressionRemarks(stage.spec, ["spec"]);
  yield* stepRemarks(promotionTemplate?.spec.steps ?? [], STEPS, false);
  yield* taskRemarks(stage, neighbours);

  for (const [index, { origin, sources }] of requestedFreight.entries()) {
    const field = `spec.requestedFreight[${index}]`;
    yield* referenceRemarks(`${field}.origin.name`, Warehouse, origin.name, neighbours);
    for (const [place, name] of (sources.stages ?? []).entries())
      yield* referenceRemarks(`${field}.sources.stages[${place}]`, Stage, name, neighbours);
  }
  if (isCutOff(stage, neighbours))
    yield fault(
      "spec.requestedFreight",
      "no Freight can arrive: neither this Stage nor any upstream of it has a direct source",
    );
  for (const [index, { kind, name }] of (verification?.analysisTemplates ?? []).entries()) {
    const template = kind === ClusterAnalysisTemplate.kind ? ClusterAnalysisTemplate : AnalysisTemplate;
    yield* referenceRemarks(`spec.verification.analysisTemplates[${index}].name`, template, name, neighbours);
  }
}

function* taskRemarks(stage: Stage, neighbours: Neighbours): Generator<Remark> {
  const kindOf = ({ kind }: TaskReference): Kind<PromotionTask> =>
    kind === ClusterPromotionTask.kind ? ClusterPromotionTask : PromotionTask;
  const tasks = new Map<string, PromotionTask | undefined>();
  for (const [index, { task }] of (stage.spec.promotionTemplate?.spec.steps ?? []).entries()) {
    if (task === undefined) continue;
    yield* referenceRemarks(`${STEPS.join(".")}[${index}].task.name`, kindOf(task), task.name, neighbours);
    tasks.set(taskKey(task), neighbour(neighbours, kindOf(task), task.name));
  }
  try {
    if (tasks.size > 0 && ![...tasks.values()].includes(undefined)) snapshotOf(stage, tasks);
  } catch (error) {
    if (!(error instanceof TerminalError)) throw error;
    yield fault(STEPS.join("."), error.message);
  }
}

/** Whether it is in a ring of Stages that only feed each other. */
function isCutOff(stage: Stage, neighbours: Neighbours): boolean {
  const reached = new Set<Stage | undefined>([stage]);
  for (const each of reached) {
    if (each === undefined || each.spec.requestedFreight.some(({ sources }) => sources.direct)) return false;
    for (const name of byUpstreamStage(each)) reached.add(neighbour(neighbours, Stage, name));
  }
  return (
    reached.size > 1 &&
    [...reached].some((each) => each && byUpstreamStage(each).includes(stage.metadata.name))
  );
}
