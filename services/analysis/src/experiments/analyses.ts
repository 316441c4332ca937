import { create } from "@slipway/cluster/writes";
import { sameJson } from "@slipway/kube";
import {
  AnalysisRun,
  type AnalysisRunSpec,
  type ExperimentAnalysis,
  type ExperimentRunStatus,
  isCompleted,
  isDeleting,
  resultOfRun,
} from "@slipway/resources";
import { objectName } from "@slipway/resources/generated-names";
import { TemplateError } from "../templates/index.ts";
import { runCreated } from "./events.ts";
import { type Assessment, mayCreate, type Observed, rejectionOf } from "./model.ts";
import { runDraft, runSpec } from "./run-draft.ts";

type RunAssessment = Assessment<ExperimentRunStatus>;

/**
 * One analysis of an Experiment that has not ended. A run's name is stored before the run is created, so no
 * crash can lose a run and its result, and no retry can mistake the run of an earlier attempt for its own.
 */
export function assessAnalysis(
  analysis: ExperimentAnalysis,
  previous: ExperimentRunStatus | undefined,
  availableAt: string | undefined,
  observed: Observed,
): RunAssessment {
  const current = discountTerminated(
    followRun(previous ?? notStarted(analysis.name), observed),
    previous,
    observed,
  );
  if (current.phase !== "" || observed.experiment.spec.terminate) return { status: current, effects: [] };
  if (availableAt === undefined) return verifyTemplate(analysis, observed);
  try {
    return start(analysis, runSpec(analysis, availableAt, observed), previous?.analysisRun, observed);
  } catch (error) {
    if (error instanceof TemplateError) return cannotStart(analysis, error.message);
    throw error;
  }
}

/** Brings a status up to date with the run that it names. A completed phase never changes. */
export function followRun(previous: ExperimentRunStatus, { runs }: Observed): ExperimentRunStatus {
  const { name, analysisRun, phase } = previous;
  if (isCompleted(phase)) return previous;
  const run = runs.find(({ metadata }) => metadata.name === analysisRun);
  if (run !== undefined)
    return { name, analysisRun, phase: run.status?.phase || "Pending", message: run.status?.message };
  if (phase !== "Running") return notStarted(name);
  return {
    name,
    analysisRun,
    phase: "Error",
    message: `AnalysisRun '${analysisRun}' was deleted before it finished`,
  };
}

/** A run that somebody terminates has proved nothing, even if its phase is Successful. */
function discountTerminated(
  current: ExperimentRunStatus,
  previous: ExperimentRunStatus | undefined,
  { runs }: Observed,
): ExperimentRunStatus {
  if (isCompleted(previous?.phase)) return current;
  return { ...current, ...resultOfRun(runs.find(({ metadata }) => metadata.name === current.analysisRun)) };
}

export function isActive(run: AnalysisRun): boolean {
  return !isCompleted(run.status?.phase) && !run.spec.terminate && !isDeleting(run);
}

/** A missing template is reported at once, and not after the wait for the pods. */
function verifyTemplate(analysis: ExperimentAnalysis, { analysisTemplates }: Observed): RunAssessment {
  const { name, templateName, clusterScope } = analysis;
  if (analysisTemplates[clusterScope ? "cluster" : "namespaced"].has(templateName))
    return { status: notStarted(name), effects: [] };
  const kind = clusterScope ? "ClusterAnalysisTemplate" : "AnalysisTemplate";
  return errored(name, `${kind} verification failed for analysis '${name}': '${templateName}' not found`);
}

function start(
  analysis: ExperimentAnalysis,
  spec: AnalysisRunSpec,
  storedName: string | undefined,
  observed: Observed,
): RunAssessment {
  const pending = { name: analysis.name, phase: "Pending" } as const;
  if (storedName) {
    const rejection = rejectionOf(AnalysisRun, storedName, observed);
    if (rejection === undefined) {
      const write = create(AnalysisRun, runDraft(observed.experiment, storedName, spec));
      const effect = { write, events: [runCreated(analysis.name)], irreversible: true };
      return {
        status: { ...pending, analysisRun: storedName },
        effects: mayCreate(observed) ? [effect] : [],
      };
    }
    if ("message" in rejection) return cannotStart(analysis, rejection.message);
  }
  return { status: { ...pending, analysisRun: nextName(analysis, spec, storedName, observed) }, effects: [] };
}

/** Tries `name`, `name.1`, `name.2`… after the one that was taken. An active run with the same spec is adopted. */
function nextName(
  analysis: ExperimentAnalysis,
  spec: AnalysisRunSpec,
  taken: string | undefined,
  { experiment, runs }: Observed,
): string {
  const nameAt = (count: number): string =>
    objectName(`${experiment.metadata.name}-${analysis.name}`, count === 0 ? "" : `.${count}`);
  // The first name can itself end in a dot and a number.
  const last = taken === nameAt(0) ? 0 : Number(taken?.split(".").at(-1)) || 0;
  for (let count = taken ? last + 1 : 0; ; count++) {
    const name = nameAt(count);
    const holder = runs.find(({ metadata }) => metadata.name === name);
    if (holder === undefined || (isActive(holder) && sameJson(holder.spec, spec))) return name;
  }
}

function notStarted(name: string): ExperimentRunStatus {
  return { name, analysisRun: "", phase: "" };
}

function cannotStart({ name }: ExperimentAnalysis, cause: string): RunAssessment {
  return errored(name, `Failed to create AnalysisRun for analysis '${name}': ${cause}`);
}

function errored(name: string, message: string): RunAssessment {
  return { status: { ...notStarted(name), phase: "Error", message }, effects: [] };
}
