// What can be told of metrics before a run gives them their args.
import { checkCondition, compileJsonPath, ExprError } from "@slipway/expr";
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
import { podShapeProblems } from "../pod-template/index.ts";
import { PROVIDERS, refusalOf } from "../runs/providers/index.ts";
import { judgeSettings } from "../runs/providers/judge/settings.ts";
import {
  isJudged,
  JUDGE_PLUGIN,
  limitsOf,
  matcherOf,
  NO_FAILURE_LIMIT,
  pluginConfig,
  providersOf,
} from "../templates/metric.ts";
import { metricProblem } from "../templates/validate.ts";
import { noDataWarning } from "./no-data.ts";

type Measuring = Pick<AnalysisTemplateSpec, "metrics" | "args" | "dryRun" | "measurementRetention">;

const PLACEHOLDER = /\{\{(.*?)\}\}/gs;
const CONDITIONS = ["successCondition", "failureCondition"] as const;
/** For a setting that an arg gives, a value that gets in the way of no other check. */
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

/** A template is not whole: a run pools its args and rules with those of the templates beside it. */
export function* metricRemarks(spec: Measuring, isWhole: boolean): Generator<Finding> {
  const { metrics = [], args = [] } = spec;
  const unless = isWhole ? errorAt : warningAt;
  for (const [index, metric] of metrics.entries()) {
    const at = (...path: Path): string => dotted(["spec", "metrics", index, ...path]);
    if (metrics.findIndex(({ name }) => name === metric.name) < index)
      yield errorAt(at("name"), "must be unique");
    for (const [path, text] of stringsIn(metric))
      for (const problem of placeholderProblems(text, args)) yield unless(at(...path), problem);
    yield* settingRemarks(metric, at);
    yield* providerRemarks(metric, at);
    for (const key of CONDITIONS) yield* conditionRemarks(at(key), metric[key] ?? "", args);
    yield* noDataRemarks(metric, args, at);
  }
  for (const key of ["dryRun", "measurementRetention"] as const)
    for (const [index, rule] of (spec[key] ?? []).entries())
      if (!metrics.some(matcherOf(rule)))
        yield unless(`spec.${key}[${index}].metricName`, "matches none of the metrics here");
}

function* settingRemarks(metric: Metric, at: (...path: Path) => string): Generator<Finding> {
  for (const key of LIMITS) {
    const value = metric[key];
    if (typeof value === "string" && !isOpen(value) && !/^[-+]?\d+$/.test(value))
      yield warningAt(at(key), "is not a whole number, and so counts as 0");
  }
  const open = Object.entries(NEUTRAL).filter(([key]) => isOpen(metric[key as keyof typeof NEUTRAL]));
  const problem = metricProblem({ ...metric, ...Object.fromEntries(open) });
  if (problem !== undefined) yield errorAt(at(...settingBlamedBy(problem, metric)), problem);
  else if (!providersOf(metric).every((name) => PROVIDERS.includes(name)))
    yield errorAt(at("provider"), refusalOf(metric));
  else if (!LIMITS.some((key) => isOpen(metric[key]))) yield* gateRemarks(metric, at);
}

function* providerRemarks(metric: Metric, at: (...path: Path) => string): Generator<Finding> {
  const { web: { jsonPath } = {}, job } = metric.provider;
  if (jsonPath && !isOpen(jsonPath))
    yield* expressionRemarks(at("provider", "web", "jsonPath"), () => compileJsonPath(jsonPath));
  if (job?.spec?.template)
    for (const { field, detail } of podShapeProblems(
      job.spec.template,
      at("provider", "job", "spec", "template"),
    ))
      yield warningAt(field, detail);
  if (isJudged(metric)) yield* judgeRemarks(metric, at);
}

/** An arg could hold any piece of an expression, so with one the verdict is only a warning. */
function* conditionRemarks(field: string, condition: string, args: readonly Argument[]): Generator<Finding> {
  if (condition === "" || /^\s*\{\{[^}]*\}\}\s*$/.test(condition)) return;
  const filled = withDefaults(condition, args);
  for (const remark of expressionRemarks(field, () => checkCondition(filled)))
    yield isOpen(condition) ? warningAt(field, `as ${filled.trim()}: ${remark.message}`) : remark;
}

function* noDataRemarks(
  metric: Metric,
  args: readonly Argument[],
  at: (...path: Path) => string,
): Generator<Finding> {
  const key = CONDITIONS.find((each) => metric[each]);
  if (key === undefined) return;
  const conditions = Object.fromEntries(
    CONDITIONS.map((each) => [each, withDefaults(metric[each] ?? "", args)]),
  );
  const warning = noDataWarning(providersOf(metric)[0] ?? "", conditions);
  if (warning) yield warningAt(at(key), warning);
}

/** An arg that has no default stands for a number. */
function withDefaults(condition: string, args: readonly Argument[]): string {
  const valueOf = (placeholder: string): string =>
    args.find(({ name }) => `args.${name}` === placeholder.trim())?.value ?? "1";
  return condition.replace(PLACEHOLDER, (_whole, inner: string) => valueOf(inner));
}

function* gateRemarks(metric: Metric, at: (...path: Path) => string): Generator<Finding> {
  const { count, failureLimit, consecutiveSuccessLimit } = limitsOf(metric);
  if (failureLimit !== NO_FAILURE_LIMIT && consecutiveSuccessLimit === 0 && count <= failureLimit)
    yield warningAt(
      at("failureLimit"),
      `this gate can never fail: it takes ${count === 1 ? "1 measurement" : `${count} measurements`}, and fails only when more than ${failureLimit} do`,
    );
  const { job, plugin, web } = metric.provider;
  if (!job && !plugin && !web && CONDITIONS.every((key) => !metric[key]))
    yield warningAt(
      at(),
      "this gate can never fail on a value: it has neither a successCondition nor a failureCondition",
    );
}

function* placeholderProblems(text: string, args: readonly Argument[]): Generator<string> {
  const declared = args.map(({ name }) => `args.${name}`);
  for (const [whole, inner = ""] of text.matchAll(PLACEHOLDER)) {
    if (declared.includes(inner.trim())) continue;
    const intended = intendedName(inner.trim(), declared);
    yield `${whole} is not among spec.args${intended ? `; did you mean {{${intended}}}?` : ""}`;
  }
}

function* judgeRemarks({ provider }: Metric, at: (...path: Path) => string): Generator<Finding> {
  const config = pluginConfig(provider, JUDGE_PLUGIN);
  const open = [...stringsIn(config)].filter(([, text]) => isOpen(text)).map(([path]) => dotted(path));
  for (const { path, message } of judgeSettings.safeParse(config).error?.issues ?? [])
    if (!open.includes(dotted(path))) yield errorAt(at("provider", "plugin", JUDGE_PLUGIN, ...path), message);
}

function* expressionRemarks(field: string, check: () => unknown): Generator<Finding> {
  try {
    check();
  } catch (error) {
    if (!(error instanceof ExprError)) throw error;
    yield errorAt(field, error.message);
  }
}

/** The first setting that the message names. */
function settingBlamedBy(problem: string, metric: Metric): Path {
  const words = problem.replace("startDelay", "initialDelay").split(/\W+/);
  return words.filter((word) => Object.hasOwn(metric, word)).slice(0, 1);
}

/** Whether an arg has a say in it. */
function isOpen(value: unknown): boolean {
  return typeof value === "string" && value.includes("{{");
}
