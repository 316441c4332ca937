import type { AnalysisRun, AnalysisRunSpec } from "@slipway/resources";
import { matchRules } from "../../templates/rules.ts";
import { plan } from "../plan.ts";
import type { MeasureResponse } from "../provider-kit/reply.ts";
import type { Report } from "../report.ts";
import { nextOrdinal } from "../results.ts";
import type { RunState } from "../status.ts";
import { analysisRun, T0 } from "./builders.ts";

/** A provider's answer, for the metric named or else for the run's first. */
export type Answer = MeasureResponse["phase"] | (MeasureResponse & { readonly metricName?: string });

export function reportOf({ spec, status }: AnalysisRun, answer: Answer, seconds: number): Report {
  const { metricName = spec.metrics[0]!.name, ...response } =
    typeof answer === "string" ? { phase: answer } : answer;
  const ordinal = nextOrdinal(status?.metricResults?.find(({ name }) => name === metricName));
  return { metricName, ordinal, response, startedAt: T0 + seconds * 1000, receivedAt: T0 + seconds * 1000 };
}

/** What a pass so many seconds after `T0` does, once it has stopped whatever it had to. */
export function planAt(seconds: number, run: AnalysisRun, state: Partial<RunState> = {}) {
  const rules = matchRules.run({ ...run.spec, names: run.spec.metrics.map(({ name }) => name) });
  const quiet = { run, metrics: run.spec.metrics, rules, reports: [], awaited: new Set<string>() };
  const { effects, wakeAt } = plan(
    { ...quiet, secrets: new Map(), stopped: true, ...state },
    T0 + seconds * 1000,
  );
  return {
    status: effects.find((effect) => effect.kind === "storeStatus")?.status ?? run.status!,
    events: effects.flatMap(({ events = [] }) => events),
    prune: effects.flatMap((effect) => (effect.kind === "prune" ? [effect.metric] : [])),
    measure: effects.flatMap((effect) => (effect.kind === "measure" ? effect.metrics : [])),
    wakeAt,
  };
}

/** The run as it is stored after these answers, all given at `T0`. */
export function runAfter(spec: Partial<AnalysisRunSpec>, ...answers: Answer[]): AnalysisRun {
  const stored = (run: AnalysisRun, reports: Report[]): AnalysisRun => ({
    ...run,
    status: JSON.parse(JSON.stringify(planAt(0, run, { reports }).status)),
  });
  return answers.reduce(
    (run, answer) => stored(run, [reportOf(run, answer, 0)]),
    stored(analysisRun(spec), []),
  );
}

export function terminated(run: AnalysisRun): AnalysisRun {
  return { ...run, spec: { ...run.spec, terminate: true } };
}
