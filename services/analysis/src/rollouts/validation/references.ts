// Validates a Rollout's references to other objects.
import {
  type AnalysisBlock,
  MANAGED_BY_ANNOTATION,
  POD_HASH_LABEL,
  type Rollout,
  type RolloutArgument,
  type Service,
} from "@slipway/resources";
import { endlessMetric, itemsReachedBy, type Templates } from "../../templates/index.ts";
import { resolveArgs } from "../analysis/args.ts";
import { runSpecOf } from "../analysis/draft.ts";
import { PlanError } from "../observed.ts";
import { type AnalysisUse, analysisUsesOf, blueGreenOf, canaryOf, stepsOf } from "../spec.ts";
import { invalid, metadataErrors, type ValidationErrors } from "./errors.ts";

/** A placeholder for a value that is unknown until a run starts. It must also parse as a count. */
const UNKNOWN = "1";
/** Each plan merges the templates of every step, so their cost is the product of the two. */
const MAX_TEMPLATE_ITEMS = 50_000;

export function* namedServiceErrors(rollout: Rollout, services: readonly Service[]): ValidationErrors {
  for (const { field, name } of serviceUsesOf(rollout)) {
    const detail = serviceError(name, rollout, services);
    if (detail !== undefined) yield invalid(field, name, detail);
  }
}

export function serviceUsesOf(rollout: Rollout): { field: string; name: string }[] {
  const [canary, blueGreen] = [canaryOf(rollout), blueGreenOf(rollout)];
  const named = {
    "canary.stableService": canary?.stableService,
    "canary.canaryService": canary?.canaryService,
    "canary.pingPong.pingService": canary?.pingPong?.pingService,
    "canary.pingPong.pongService": canary?.pingPong?.pongService,
    "blueGreen.activeService": blueGreen?.activeService,
    "blueGreen.previewService": blueGreen?.previewService,
  };
  return Object.entries(named).flatMap(([field, name]) =>
    name ? { field: `spec.strategy.${field}`, name } : [],
  );
}

export function* templateErrors(rollout: Rollout, templates: Templates): ValidationErrors {
  const checked = new Set<string>();
  let items = 0;
  for (const use of templateUsesOf(rollout)) {
    const { field, block, gates } = use;
    const key = JSON.stringify([block, gates]);
    if (checked.has(key)) continue;
    checked.add(key);
    const [error] = analysisErrors(use, rollout, templates);
    if (error !== undefined) return yield error;
    items += itemsReachedBy(block.templates ?? [], templates);
    if (items > MAX_TEMPLATE_ITEMS) {
      const detail = `the analyses up to here use more than ${MAX_TEMPLATE_ITEMS} metrics, args, rules and templates together`;
      return yield invalid(`${field}.templates`, namesIn(block), detail);
    }
  }
}

export function templateUsesOf(rollout: Rollout): AnalysisUse[] {
  return [...analysisUsesOf(rollout), ...experimentUsesOf(rollout)];
}

export function serviceError(
  name: string,
  { metadata, spec }: Rollout,
  services: readonly Service[],
): string | undefined {
  const service = services.find((each) => each.metadata.name === name);
  if (service === undefined) return `service "${name}" not found`;
  const manager = service.metadata.annotations?.[MANAGED_BY_ANNOTATION] ?? metadata.name;
  if (manager !== metadata.name) return `Service "${name}" is managed by another Rollout`;

  // A key that the template lacks may still come from ephemeral metadata or a webhook.
  const labels = new Map(Object.entries(spec.template?.metadata?.labels ?? {}));
  const [unmatched] =
    Object.entries(service.spec.selector ?? {}).find(
      ([key, value]) => key !== POD_HASH_LABEL && (labels.get(key) ?? value) !== value,
    ) ?? [];
  return unmatched && `Service "${name}" has unmatch label "${unmatched}" in rollout`;
}

/** An Experiment's duration can end an endless run, so these do not count as gates. */
function experimentUsesOf(rollout: Rollout): AnalysisUse[] {
  return stepsOf(rollout).flatMap(({ experiment }, step) =>
    (experiment?.analyses ?? []).map(({ templateName, clusterScope, args }, index) => ({
      field: `spec.strategy.canary.steps[${step}].experiment.analyses[${index}]`,
      block: { templates: [{ templateName, clusterScope }], args },
      gates: false,
    })),
  );
}

export function* analysisErrors(
  { field, block, gates }: AnalysisUse,
  rollout: Rollout,
  templates: Templates,
): ValidationErrors {
  yield* metadataErrors(`${field}.analysisRunMetadata`, block.analysisRunMetadata);
  const context = { rollout, latest: { hash: UNKNOWN }, stable: { hash: UNKNOWN } };
  const args = (block.args ?? []).map(withPlaceholder);
  for (const [index, arg] of args.entries()) {
    const error = attempt(() => resolveArgs([arg], context));
    if (error instanceof PlanError) yield invalid(`${field}.args[${index}]`, arg.name, error.message);
  }

  const names = namesIn(block);
  const spec = attempt(() => runSpecOf({ ...block, args }, templates, context));
  if (spec instanceof PlanError) return yield invalid(`${field}.templates`, names, spec.message);
  const endless = gates ? endlessMetric(spec) : undefined;
  if (endless !== undefined) {
    const detail = `AnalysisTemplate ${names} has metric ${endless.name} which runs indefinitely. Invalid value for count: ${endless.count}`;
    yield invalid(`${field}.templates`, names, detail);
  }
}

/** A fieldRef into the status may not resolve until the update is under way, so it is replaced by a placeholder. */
function withPlaceholder(arg: RolloutArgument): RolloutArgument {
  return arg.valueFrom?.fieldRef?.fieldPath.startsWith("status") ? { name: arg.name, value: UNKNOWN } : arg;
}

function namesIn({ templates = [] }: AnalysisBlock): string {
  return templates.map(({ templateName }) => templateName).join(", ");
}

function attempt<T>(compute: () => T): T | PlanError {
  try {
    return compute();
  } catch (error) {
    if (error instanceof PlanError) return error;
    throw error;
  }
}
