import type { AnalysisRun, Experiment, Measurement, Metric } from "@slipway/api/analysis";
import truncate from "cli-truncate";
import { ageOf } from "../../terminal/text.ts";
import { marked, type RenderContext } from "../../terminal/marks.ts";
import type { Branch } from "./tree.ts";

const VALUES_SHOWN = 5;
const MAX_VALUE_WIDTH = 24;

/** A run that is not `open` takes one line. */
export function runBranch(run: AnalysisRun, open: boolean, context: RenderContext): Branch {
  const heading = headingOf("AnalysisRun", run, run.type, context);
  if (!open) return heading;
  return {
    ...heading,
    notes: notesOf(run, context),
    children: run.metrics.map((metric) => metricBranch(metric, context)),
  };
}

export function experimentBranch(experiment: Experiment, open: boolean, context: RenderContext): Branch {
  const heading = headingOf("Experiment", experiment, "", context);
  if (!open) return heading;
  const children = experiment.analysisRuns.map((run) => runBranch(run, true, context));
  return { ...heading, notes: notesOf(experiment, context), children };
}

function headingOf(
  kind: string,
  work: AnalysisRun | Experiment,
  type: string,
  context: RenderContext,
): Branch {
  const { dim } = context.colours;
  const note = [ageOf(work, context.now), type].filter(Boolean).join("  ");
  return { cells: [`${dim(kind)} ${work.name}`, marked(work.phase, work.phase, context), dim(note)] };
}

function notesOf({ message }: AnalysisRun | Experiment, { colours }: RenderContext): string[] {
  return message ? [colours.dim(message)] : [];
}

function metricBranch(metric: Metric, context: RenderContext): Branch {
  const { dim } = context.colours;
  const { name, phase, dryRun, successCondition, failureCondition, measurements } = metric;
  const facts = {
    "pass if ": successCondition,
    "fail if ": failureCondition,
    // Newest first, so that a narrow terminal cuts off the oldest.
    "latest  ": measurements
      .toReversed()
      .map((each, age) => reading(each, age < VALUES_SHOWN, context))
      .join("  "),
    "because ": measurements.at(-1)?.message,
  };
  return {
    cells: [dryRun ? `${name} ${dim("(dry run)")}` : name, marked(phase, phase, context), ""],
    notes: Object.entries(facts).flatMap(([label, fact]) => (fact ? [`${dim(label)} ${fact}`] : [])),
  };
}

function reading({ phase, value }: Measurement, withValue: boolean, context: RenderContext): string {
  return marked(phase, withValue ? truncate(shortened(value), MAX_VALUE_WIDTH) : "", context);
}

/** Cuts long fractions short, and says so: rounding could carry a value across its limit. */
function shortened(value: string): string {
  return value.replace(/(?<![\w.])(\d+\.0*\d{4})\d{2,}/g, "$1…");
}
