import type {
  AnalysisRunSpec,
  AnalysisTemplateSpec,
  Argument,
  DryRunRule,
  RetentionRule,
  TemplateRef,
} from "@slipway/resources";
import type { Templates } from "./load.ts";

/** The templates cannot make a run. The message is meant for the status of the object that names them. */
export class TemplateError extends Error {
  override readonly name = "TemplateError";
}

export interface MergeRequest {
  readonly templates: readonly TemplateRef[];
  readonly args: readonly Argument[];
  readonly dryRun?: readonly DryRunRule[] | undefined;
  readonly measurementRetention?: readonly RetentionRule[] | undefined;
}

/** The spec of a run of these templates, with its placeholders still in place. Throws `TemplateError`. */
export function mergeTemplates(request: MergeRequest, available: Templates): AnalysisRunSpec {
  const specs = specsReachedBy(request.templates, available);

  const metrics = specs.flatMap((spec) => spec.metrics ?? []);
  requireDistinct(
    "metrics",
    metrics.map(({ name }) => name),
  );

  const args = withGivenArgs(mergeArgs(specs.flatMap((spec) => spec.args ?? [])), request.args);

  const dryRun = [request, ...specs].flatMap((source) => source.dryRun ?? []);
  requireDistinct("Dry-Run metric rules", dryRun.map(patternOf));

  const measurementRetention = [request, ...specs].flatMap((source) => source.measurementRetention ?? []);
  requireDistinct("Measurement Retention metric rules", measurementRetention.map(patternOf));

  return {
    metrics,
    ...(args.length > 0 && { args }),
    ...(dryRun.length > 0 && { dryRun }),
    ...(measurementRetention.length > 0 && { measurementRetention }),
  };
}

/** How many items a merge of these templates goes through. Throws `TemplateError`. */
export function itemsReachedBy(refs: readonly TemplateRef[], available: Templates): number {
  return specsReachedBy(refs, available)
    .flatMap((spec) => [spec.metrics, spec.args, spec.dryRun, spec.measurementRetention, spec.templates])
    .reduce((sum, list = []) => sum + list.length, 0);
}

/** Namespaced templates, then the cluster's; within each, depth first with a parent before its children. */
function specsReachedBy(refs: readonly TemplateRef[], available: Templates): AnalysisTemplateSpec[] {
  const reached = {
    namespaced: new Map<string, AnalysisTemplateSpec>(),
    cluster: new Map<string, AnalysisTemplateSpec>(),
  };

  function visit({ templateName = "", clusterScope = false }: TemplateRef): void {
    const scope = clusterScope ? "cluster" : "namespaced";
    if (reached[scope].has(templateName)) return;
    const template = available[scope].get(templateName);
    if (template === undefined) {
      const kind = clusterScope ? "ClusterAnalysisTemplate" : "AnalysisTemplate";
      throw new TemplateError(`${kind} '${templateName}' not found`);
    }
    reached[scope].set(templateName, template.spec);
    template.spec.templates?.forEach(visit);
  }

  refs.forEach(visit);
  return [...reached.namespaced.values(), ...reached.cluster.values()];
}

function mergeArgs(declarations: readonly Argument[]): Argument[] {
  const merged = new Map<string, Argument>();
  for (const arg of declarations) {
    const earlier = merged.get(arg.name)?.value;
    if (earlier === undefined) merged.set(arg.name, arg);
    else if (arg.value !== undefined && arg.value !== earlier)
      throw new TemplateError(
        `Argument \`${arg.name}\` specified multiple times with different values: '${earlier}', '${arg.value}'`,
      );
  }
  return [...merged.values()];
}

function withGivenArgs(declared: readonly Argument[], given: readonly Argument[]): Argument[] {
  const args = new Map(declared.map((arg) => [arg.name, arg]));
  for (const arg of given) {
    const earlier = args.get(arg.name);
    if (earlier !== undefined) args.set(arg.name, override(earlier, arg));
  }
  for (const arg of args.values()) {
    if (arg.value === undefined && arg.valueFrom === undefined)
      throw new TemplateError(`args.${arg.name} was not resolved`);
  }
  return [...args.values()];
}

function override(arg: Argument, { value, valueFrom }: Argument): Argument {
  if (value !== undefined) return { ...arg, value };
  return valueFrom === undefined ? arg : { ...arg, valueFrom };
}

function patternOf({ metricName }: DryRunRule | RetentionRule): string {
  return metricName;
}

function requireDistinct(what: string, names: readonly string[]): void {
  const seen = new Set<string>();
  for (const name of names) {
    if (seen.has(name)) throw new TemplateError(`two ${what} have the same name '${name}'`);
    seen.add(name);
  }
}
