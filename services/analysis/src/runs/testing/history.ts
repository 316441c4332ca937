import type { AnalysisRun, AnalysisRunSpec } from "@slipway/resources";
import { type Plan, planRun } from "../plan.ts";
import type { Reading, Report } from "../report.ts";
import { nextOrdinal } from "../results.ts";
import type { Observed } from "../status.ts";
import { analysisRun, T0 } from "./builders.ts";

/** A provider's answer, for the metric named or else for the run's first. */
export type Answer = Reading["phase"] | (Reading & { readonly metricName?: string });

export function reportOf({ spec, status }: AnalysisRun, answer: Answer, seconds: number): Report {
  const { metricName = spec.metrics[0]!.name, ...reading } =
    typeof answer === "string" ? { phase: answer } : answer;
  const ordinal = nextOrdinal(status?.metricResults?.find(({ name }) => name === metricName));
  return { metricName, ordinal, reading, startedAt: T0 + seconds * 1000, readAt: T0 + seconds * 1000 };
}

/** The plan of a pass so many seconds after `T0`. */
export function planAt(seconds: number, run: AnalysisRun, observed: Partial<Observed> = {}): Plan {
  const quiet = { run, metrics: run.spec.metrics, reports: [], awaited: new Set<string>() };
  return planRun({ ...quiet, ...observed }, T0 + seconds * 1000);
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
