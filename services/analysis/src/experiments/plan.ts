import { patch } from "@slipway/cluster/writes";
import { mergePatch } from "@slipway/kube";
import { Experiment, type ExperimentStatus, isCompleted, timestamp } from "@slipway/resources";
import { BACKLOG_POLL_MS } from "../runs/backlog.ts";
import { assessAnalysis, followRun } from "./analyses.ts";
import { endedAsInvalid, invalidConditions, progressConditions } from "./conditions.ts";
import { transitions } from "./events.ts";
import { type Assessment, combine, type Observed, type Plan } from "./model.ts";
import { experimentResult } from "./result.ts";
import { tearDown } from "./teardown.ts";
import { assessTemplate, concludedTemplate } from "./templates.ts";
import { endTime, evidenceDeadline } from "./timing.ts";
import { validationError } from "./validation.ts";

/** While the bus is stale, no change to a ReplicaSet or a run wakes the Experiment. */
const STALE_POLL_MS = 2000;

/**
 * What the status names is created first, then the status is stored, and only then is anything torn down:
 * a terminated run proves nothing, so it must never be terminated before the Experiment's result is stored.
 */
export function plan(observed: Observed, now: number): Plan {
  const { status, ...setUp } = assess(observed, now);
  const poll = !observed.fresh && !isOver(status, observed) ? now + STALE_POLL_MS : undefined;
  return combine([
    setUp,
    store(status, observed.experiment),
    tearDown(status, observed, now),
    { effects: [], wakeAt: poll },
    { effects: [], wakeAt: observed.awaitsStore ? now + BACKLOG_POLL_MS : undefined },
  ]);
}

function assess(observed: Observed, now: number): Assessment<ExperimentStatus> {
  const { experiment } = observed;
  const stored = experiment.status ?? {};
  const wasInvalid = endedAsInvalid(stored);
  if (isCompleted(stored.phase) && !wasInvalid) return concluded(stored, observed);

  const message = validationError(experiment);
  if (message === undefined) return advance(wasInvalid ? {} : stored, observed, now);
  return concluded(
    { ...stored, phase: "Error", message, conditions: invalidConditions(experiment, message, now) },
    observed,
  );
}

function advance(previous: ExperimentStatus, observed: Observed, now: number): Assessment<ExperimentStatus> {
  const { experiment, fresh } = observed;
  const { spec } = experiment;

  const templates = spec.templates.map((template) =>
    assessTemplate(template, named(template.name, previous.templateStatuses), observed, now),
  );
  const available = templates.every(({ status }) => status.status === "Running");
  const availableAt =
    previous.availableAt ?? (available && fresh && !spec.terminate ? timestamp(now) : undefined);
  const analyses = (spec.analyses ?? []).map((analysis) =>
    assessAnalysis(analysis, named(analysis.name, previous.analysisRuns), availableAt, observed),
  );

  const phase = available && availableAt !== undefined ? "Running" : "Pending";
  const bests = templates.flatMap(({ best }) => (best ? [best] : []));
  const status: ExperimentStatus = {
    ...previous,
    phase,
    message: templates.find(({ status }) => status.message)?.status.message,
    availableAt,
    conditions: progressConditions(experiment, phase, bests, now),
    templateStatuses: templates.map(({ status }) => status),
    analysisRuns: analyses.length > 0 ? analyses.map(({ status }) => status) : undefined,
  };

  const result = experimentResult(status, observed, now);
  if (result !== undefined) {
    const conditions = progressConditions(experiment, result.phase, [], now);
    return concluded({ ...status, phase: result.phase, message: result.message, conditions }, observed);
  }
  const ends = [endTime(spec, availableAt), evidenceDeadline(spec, availableAt)];
  const timer = { effects: [], wakeAt: ends.find((end) => end !== undefined && now < end) };
  return { ...combine([...templates, ...analyses, timer]), status };
}

function concluded(status: ExperimentStatus, observed: Observed): Assessment<ExperimentStatus> {
  const templateStatuses = status.templateStatuses?.map((template) => concludedTemplate(template, observed));
  const analysisRuns = status.analysisRuns?.map((run) => followRun(run, observed));
  return { status: { ...status, templateStatuses, analysisRuns }, effects: [] };
}

function store(status: ExperimentStatus, experiment: Experiment): Plan {
  const stored = experiment.status ?? {};
  const change = mergePatch(stored, status);
  if (change === undefined) return { effects: [] };
  const irreversible = isCompleted(status.phase) && status.phase !== stored.phase;
  return {
    effects: [
      {
        write: patch(Experiment, experiment, { status: change }),
        events: transitions(stored, status),
        irreversible,
      },
    ],
  };
}

function isOver({ phase }: ExperimentStatus, { sets, services }: Observed): boolean {
  return isCompleted(phase) && services.length === 0 && sets.every(({ spec }) => spec.replicas === 0);
}

function named<T extends { readonly name: string }>(
  name: string,
  items: readonly T[] | undefined,
): T | undefined {
  return items?.find((item) => item.name === name);
}
