// Checks metrics before a run fills in their args.
import { checkCondition } from "@slipway/expr";
import {
  type AnalysisTemplateSpec,
  type Argument,
  dotted,
  errorAt,
  type Finding,
  intendedName,
  type Metric,
  type Path,
  stringsIn,
  warningAt,
} from "@slipway/resources";
import { lintExpression } from "../runs/provider-kit/lint.ts";
import { configOf, pathOf, providerOf, PROVIDERS, unsupportedMessage } from "../runs/providers/index.ts";
import { replacePlaceholders, unresolvedIn, usesArg } from "../templates/args.ts";
import { limitsOf, NO_FAILURE_LIMIT } from "../templates/metric.ts";
import { matcherOf } from "../templates/rules.ts";
import { metricError } from "../templates/validate.ts";
import { noDataWarning } from "./no-data.ts";

type MetricsSpec = Pick<AnalysisTemplateSpec, "metrics" | "args" | "dryRun" | "measurementRetention">;

const CONDITIONS = ["successCondition", "failureCondition"] as const;
/** For a setting that an arg gives, a value that fails no other check. */
const NEUTRAL = {
  count: 0,
  interval: "1s",
  initialDelay: "1s",
  failureLimit: 0,
  inconclusiveLimit: 0,
  consecutiveErrorLimit: 0,
  consecutiveSuccessLimit: 1,
};

const LIMITS = [
  "count",
  "failureLimit",
  "inconclusiveLimit",
  "consecutiveErrorLimit",
  "consecutiveSuccessLimit",
] as const;

/** A template is not complete: a run merges its args and rules with those of other templates. */
export function* metricFindings(spec: MetricsSpec, isComplete: boolean): Generator<Finding> {
  const { metrics = [], args = [] } = spec;
  const unresolved = isComplete ? errorAt : warningAt;
  for (const [index, metric] of metrics.entries()) {
    const at = (...path: Path): string => dotted(["spec", "metrics", index, ...path]);
    const provider = providerOf(metric);
    if (metrics.findIndex(({ name }) => name === metric.name) < index)
      yield errorAt(at("name"), "must be unique");
    for (const [path, text] of stringsIn(metric))
      for (const error of placeholderErrors(text, args)) yield unresolved(at(...path), error);
    yield* settingFindings(metric, at);
    yield* providerFindings(metric, at);
    for (const key of CONDITIONS.filter((each) => metric[each]))
      if (provider?.ignoresConditions) yield warningAt(at(key), `a ${provider.key} metric does not use it`);
      else yield* conditionFindings(at(key), metric[key] ?? "", args);
    yield* noDataFindings(metric, args, at);
  }
  for (const key of ["dryRun", "measurementRetention"] as const)
    for (const [index, rule] of (spec[key] ?? []).entries())
      if (!metrics.map(({ name }) => name).some(matcherOf(rule)))
        yield unresolved(`spec.${key}[${index}].metricName`, "matches none of the metrics here");
}

function* settingFindings(metric: Metric, at: (...path: Path) => string): Generator<Finding> {
  for (const key of LIMITS) {
    const value = metric[key];
    if (typeof value === "string" && !usesArg(value) && !/^[-+]?\d+$/.test(value))
      yield warningAt(at(key), "is not a whole number, and so counts as 0");
  }
  const fromArgs = Object.entries(NEUTRAL).filter(([key]) => usesArg(metric[key as keyof typeof NEUTRAL]));
  const error = metricError({ ...metric, ...Object.fromEntries(fromArgs) });
  if (error !== undefined) yield errorAt(at(...settingNamedIn(error, metric)), error);
  else if (providerOf(metric) === undefined) yield errorAt(at("provider"), unsupportedMessage(metric));
  else if (!LIMITS.some((key) => usesArg(metric[key]))) yield* gateFindings(metric, at);
}

function* providerFindings(metric: Metric, at: (...path: Path) => string): Generator<Finding> {
  for (const provider of PROVIDERS) {
    const config = configOf(provider, metric);
    if (config !== undefined)
      yield* provider.lint?.(config, (...path) => at(...pathOf(provider), ...path)) ?? [];
  }
}

/** An arg could hold any piece of an expression, so an error in a condition that uses one is only a warning. */
function* conditionFindings(field: string, condition: string, args: readonly Argument[]): Generator<Finding> {
  if (/^\s*\{\{[^}]*\}\}\s*$/.test(condition)) return;
  const filled = withDefaults(condition, args);
  for (const finding of lintExpression(field, () => checkCondition(filled)))
    yield usesArg(condition) ? warningAt(field, `as ${filled.trim()}: ${finding.message}`) : finding;
}

function* noDataFindings(
  metric: Metric,
  args: readonly Argument[],
  at: (...path: Path) => string,
): Generator<Finding> {
  const key = CONDITIONS.find((each) => metric[each]);
  if (key === undefined) return;
  const conditions = Object.fromEntries(
    CONDITIONS.map((each) => [each, withDefaults(metric[each] ?? "", args)]),
  );
  const warning = noDataWarning(providerOf(metric), conditions);
  if (warning) yield warningAt(at(key), warning);
}

/** An arg that has no default stands for a number. */
function withDefaults(condition: string, args: readonly Argument[]): string {
  const valueOf = (placeholder: string): string =>
    args.find(({ name }) => `args.${name}` === placeholder.trim())?.value ?? "1";
  return replacePlaceholders(condition, valueOf);
}

function* gateFindings(metric: Metric, at: (...path: Path) => string): Generator<Finding> {
  const { count, failureLimit, consecutiveSuccessLimit } = limitsOf(metric);
  if (failureLimit !== NO_FAILURE_LIMIT && consecutiveSuccessLimit === 0 && count <= failureLimit)
    yield warningAt(
      at("failureLimit"),
      `this gate can never fail: it takes ${count === 1 ? "1 measurement" : `${count} measurements`}, and fails only when more than ${failureLimit} do`,
    );
  const { conditionsAreOptional, ignoresConditions } = providerOf(metric) ?? {};
  if (!conditionsAreOptional && !ignoresConditions && CONDITIONS.every((key) => !metric[key]))
    yield warningAt(
      at(),
      "this gate can never fail on a value: it has neither a successCondition nor a failureCondition",
    );
}

function* placeholderErrors(text: string, args: readonly Argument[]): Generator<string> {
  const declared = args.map(({ name }) => `args.${name}`);
  for (const inner of unresolvedIn(text, args)) {
    const intended = intendedName(inner.trim(), declared);
    yield `{{${inner}}} is not among spec.args${intended ? `; did you mean {{${intended}}}?` : ""}`;
  }
}

/** The first setting that the message names. */
function settingNamedIn(error: string, metric: Metric): Path {
  const words = error.replace("startDelay", "initialDelay").split(/\W+/);
  return words.filter((word) => Object.hasOwn(metric, word)).slice(0, 1);
}
