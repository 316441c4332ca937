import { causeSuffix, type Explanation, siblingSubject } from "@slipway/api/explain";
import { type AnalysisRun, isCompleted, type Measurement, type Metric } from "@slipway/resources";
import { limitsOf } from "../templates/metric.ts";
import { metricsOf } from "../templates/resolve.ts";
import { isDryRun, resultOf } from "./results.ts";

const MAX_VALUE_LENGTH = 200;
const STATES = ["Settled", "Moving", "Waiting", "Stuck"];

/** `failure` says why the last pass over the run failed, if it did, and on this replica. */
export function explainRun(run: AnalysisRun, failure?: string): Explanation {
  const { phase = "Pending", message } = run.status ?? {};
  if (phase === "Successful")
    return { state: "Settled", message: run.spec.terminate ? "was stopped" : "has passed" };
  if (failure !== undefined) return { state: "Stuck", message: `cannot go on: ${failure}` };

  const severity = ({ state }: Explanation): number => STATES.indexOf(state);
  const [part] = metricsOf(run)
    .filter((metric) => !isDryRun(run.status, metric))
    .filter((metric) => !isCompleted(phase) || resultOf(run.status, metric)?.phase === phase)
    .map((metric) => ({ ...explainMetric(metric, run), subject: siblingSubject(run, "Metric", metric.name) }))
    .filter((each) => severity(each) > 0)
    .toSorted((a, b) => severity(b) - severity(a));
  if (!isCompleted(phase)) return { state: "Moving", message: "is measuring", part };
  return {
    state: phase === "Inconclusive" ? "Waiting" : "Stuck",
    message: `ended ${phase}${part ? "" : causeSuffix(message)}`,
    part,
  };
}

function explainMetric(metric: Metric, run: AnalysisRun): Explanation {
  const { phase = "Pending", measurements = [], count = 0, message } = resultOf(run.status, metric) ?? {};
  const latest = (wanted: string): Measurement | undefined =>
    measurements.findLast((each) => each.phase === wanted);
  const last = measurements.findLast((each) => isCompleted(each.phase));

  if (phase === "Successful") return { state: "Settled", message: "has passed" };
  if (phase === "Failed")
    return { state: "Stuck", message: `failed${causeSuffix(describe(latest(phase), metric) ?? message)}` };
  if (phase === "Inconclusive")
    return {
      state: "Waiting",
      message: `is inconclusive${causeSuffix(describe(latest(phase) ?? latest("Failed"), metric) ?? message)}`,
    };
  if (phase === "Error" || last?.phase === "Error")
    return { state: "Stuck", message: `cannot be measured${causeSuffix(last?.message ?? message)}` };

  const wanted = limitsOf(metric).count;
  const taken = Number.isFinite(wanted) ? `${count} of ${wanted}` : count;
  return {
    state: "Moving",
    message: `has taken ${taken} measurements${last?.value ? `, the latest ${valueOf(last)}` : ""}`,
  };
}

function describe(
  measurement: Measurement | undefined,
  { successCondition, failureCondition }: Metric,
): string | undefined {
  if (!measurement?.value) return measurement?.message;
  const measured = `it measured ${valueOf(measurement)}`;
  if (!successCondition && !failureCondition) return measured + causeSuffix(measurement.message);
  if (measurement.phase === "Inconclusive")
    return measured + (causeSuffix(measurement.message) || ", which meets neither of its conditions");
  return failureCondition
    ? `${measured}, and fails if ${failureCondition.trim()}`
    : `${measured}, and passes only if ${successCondition?.trim()}`;
}

function valueOf({ value = "" }: Measurement): string {
  return value.length > MAX_VALUE_LENGTH ? `${value.slice(0, MAX_VALUE_LENGTH)}…` : value;
}
