import { durationError } from "@slipway/expr/duration";
import {
  type Experiment,
  type ExperimentSpec,
  type ExperimentTemplate,
  formatSelector,
  POD_HASH_LABEL,
} from "@slipway/resources";
import { podTemplateError, type ValidationError } from "../pod-template/index.ts";
import { progressDeadlineSeconds } from "./timing.ts";

/** Each template and analysis is compared with the others in every pass. */
const MAX_ITEMS = 100;

/** The first error in the Experiment's spec, if any. */
export function validationError({ metadata, spec }: Experiment): string | undefined {
  const [error] = specErrors(spec);
  if (error === undefined) return undefined;
  const { field, value, detail } = error;
  const type = value === undefined ? "Required value" : `Invalid value: ${JSON.stringify(value)}`;
  return `The Experiment "${metadata.name}" is invalid: ${field}: ${type}: ${detail}`;
}

export function* specErrors(spec: ExperimentSpec): Generator<ValidationError> {
  const { templates, analyses = [], duration } = spec;
  if (templates.length === 0) yield { field: "spec.templates", detail: "must list at least one template" };
  yield* countErrors("spec", { templates, analyses });
  const detail = duration && durationError(duration);
  if (detail) yield { field: "spec.duration", value: duration, detail };
  yield* negativeErrors(spec.progressDeadlineSeconds, "spec.progressDeadlineSeconds");
  yield* negativeErrors(spec.scaleDownDelaySeconds, "spec.scaleDownDelaySeconds");
  yield* nameErrors(templates, "spec.templates");
  yield* nameErrors(analyses, "spec.analyses");
  for (const [index, template] of templates.entries()) {
    yield* templateErrors(template, spec, `spec.templates[${index}]`);
    const service = template.service?.name;
    if (service && templates.findIndex((other) => other.service?.name === service) < index)
      yield { field: `spec.templates[${index}].service.name`, value: service, detail: "must be unique" };
  }
}

export function* countErrors(
  path: string,
  lists: Record<string, readonly unknown[]>,
): Generator<ValidationError> {
  for (const [field, { length }] of Object.entries(lists)) {
    if (length > MAX_ITEMS)
      yield { field: `${path}.${field}`, value: length, detail: `must have at most ${MAX_ITEMS} items` };
  }
}

function* templateErrors(
  template: ExperimentTemplate,
  spec: ExperimentSpec,
  path: string,
): Generator<ValidationError> {
  const { selector, minReadySeconds = 0 } = template;
  yield* negativeErrors(template.replicas, `${path}.replicas`);
  yield* negativeErrors(minReadySeconds, `${path}.minReadySeconds`);
  if (minReadySeconds > progressDeadlineSeconds(spec))
    yield {
      field: `${path}.minReadySeconds`,
      value: minReadySeconds,
      detail: "must not exceed progressDeadlineSeconds",
    };
  if (formatSelector(selector) === "") yield { field: `${path}.selector`, detail: "must not be empty" };

  // A selector copied from a Rollout's ReplicaSet has that set's hash, which the Experiment replaces.
  const { [POD_HASH_LABEL]: _hash, ...matchLabels } = selector.matchLabels ?? {};
  const malformed = podTemplateError(template.template, { ...selector, matchLabels }, `${path}.template`);
  if (malformed !== undefined) yield malformed;
}

function* nameErrors(items: readonly { readonly name: string }[], path: string): Generator<ValidationError> {
  const taken = new Set<string>();
  for (const [index, { name }] of items.entries()) {
    const field = `${path}[${index}].name`;
    if (name === "") yield { field, detail: "must be set" };
    if (taken.has(name)) yield { field, value: name, detail: "must be unique" };
    taken.add(name);
  }
}

function* negativeErrors(value: number | undefined, field: string): Generator<ValidationError> {
  if (value !== undefined && value < 0) yield { field, value, detail: "must not be negative" };
}
