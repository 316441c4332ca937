import {
  type AnalysisRun,
  type AnalysisRunSpec,
  type Argument,
  controllerOf,
  type Draft,
  type Experiment,
  type ExperimentAnalysis,
  INSTANCE_ID_LABEL,
  Rollout,
  timestamp,
} from "@slipway/resources";
import { ROLLOUT_ANNOTATION } from "../service/shard.ts";
import { mergeTemplates, TemplateError } from "../templates/index.ts";
import { childFor, childMetadata, hashOf } from "./children.ts";
import type { Observed } from "./model.ts";
import { endTime } from "./timing.ts";

/** Other text in double braces stays. Nothing would fill in `{{args.…}}` inside an arg's value, so it is an error. */
const PLACEHOLDER = /\{\{(\s*(?:templates|experiment|args)\.[^{}]*)\}\}/g;

/** Throws `TemplateError` when the templates and args cannot make a run. */
export function runSpec(
  analysis: ExperimentAnalysis,
  availableAt: string,
  observed: Observed,
): AnalysisRunSpec {
  const { dryRun, measurementRetention } = observed.experiment.spec;
  const values = placeholderValues(availableAt, observed);
  const args = (analysis.args ?? []).map((arg) => filled(arg, values));
  return mergeTemplates(
    { templates: [analysis], args, dryRun, measurementRetention },
    observed.analysisTemplates,
  );
}

export function runDraft(experiment: Experiment, name: string, spec: AnalysisRunSpec): Draft<AnalysisRun> {
  const { labels: extraLabels = {}, annotations = {} } = experiment.spec.analysisRunMetadata ?? {};
  const { [INSTANCE_ID_LABEL]: _overruled, ...labels } = extraLabels;
  const instanceId = experiment.metadata.labels?.[INSTANCE_ID_LABEL];
  const parent = controllerOf(experiment);
  return {
    metadata: {
      ...childMetadata(experiment, name),
      labels: { ...labels, ...(instanceId && { [INSTANCE_ID_LABEL]: instanceId }) },
      annotations: {
        ...annotations,
        ...(parent?.kind === Rollout.kind && { [ROLLOUT_ANNOTATION]: parent.name }),
      },
    },
    spec,
  };
}

function placeholderValues(
  availableAt: string,
  { experiment, sets }: Observed,
): Map<string, string | undefined> {
  const end = endTime(experiment.spec, availableAt);
  const values = new Map([
    ["experiment.availableAt", availableAt],
    ["experiment.finishedAt", end === undefined ? undefined : timestamp(end)],
  ]);
  for (const { name } of experiment.spec.templates) {
    const set = childFor(name, sets);
    values.set(`templates.${name}.podTemplateHash`, set && hashOf(set));
    values.set(`templates.${name}.replicaset.name`, set?.metadata.name);
  }
  return values;
}

function filled(arg: Argument, values: ReadonlyMap<string, string | undefined>): Argument {
  const value = arg.value?.replace(PLACEHOLDER, (placeholder, key: string) => {
    const known = values.get(key.trim());
    if (known === undefined) throw new TemplateError(`failed to resolve ${placeholder}`);
    return known;
  });
  return { ...arg, value };
}
