import {
  type Container,
  type LabelSelector,
  type PodSpec,
  type PodTemplateSpec,
  selects,
  type StringMap,
} from "@slipway/resources";
import { MILLI, podTemplate } from "@slipway/resources/layouts";
import type { ValidationError } from "./validation-error.ts";
import { formatAmount, parseQuantity, roundUp } from "./quantity.ts";
import { shapeErrors } from "./shape-errors.ts";

type Located<T> = readonly [field: string, item: T];

const DNS_LABEL = /^[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?$/;
const DNS_SUBDOMAIN = /^[a-z0-9](?:[-a-z0-9]*[a-z0-9])?(?:\.[a-z0-9](?:[-a-z0-9]*[a-z0-9])?)*$/;
const LABEL_TEXT = /^[a-zA-Z0-9](?:[-\w.]{0,61}[a-zA-Z0-9])?$/;
const LABEL_RULE = "at most 63 letters, digits, '-', '_' or '.', with a letter or digit at each end";
const MAX_PORT = 65_535;

/** A cached Rollout is validated on every pass, so each valid template is remembered with the selector that it met. */
const valid = new WeakMap<object, LabelSelector>();

/**
 * The first reason why a ReplicaSet could not be made from `template`, which may be anything at all.
 * It covers types and the common mistakes; the rarer ones are left to the API server.
 */
export function podTemplateError(
  template: unknown,
  selector: LabelSelector,
  path: string,
): ValidationError | undefined {
  if (valid.get(template as object) === selector) return undefined;
  const [malformed] = shapeErrors(podTemplate, template, path);
  if (malformed !== undefined) return malformed;
  const [broken] = ruleErrors((template ?? {}) as PodTemplateSpec, selector, path);
  if (broken === undefined) valid.set(template as object, selector);
  return broken;
}

/** Every misspelt field and wrong type. `podTemplateError` stops at the first error. */
export function podShapeErrors(template: unknown, path: string): Generator<ValidationError> {
  return shapeErrors(podTemplate, template, path);
}

function* ruleErrors(
  { metadata, spec }: PodTemplateSpec,
  selector: LabelSelector,
  path: string,
): Generator<ValidationError> {
  if (!spec?.containers?.length) {
    yield { field: `${path}.spec.containers`, detail: "must list at least one container" };
    return;
  }
  yield* labelErrors(metadata?.labels ?? {}, selector, `${path}.metadata.labels`);
  yield* specErrors(spec, `${path}.spec`);
}

function* labelErrors(given: StringMap, selector: LabelSelector, field: string): Generator<ValidationError> {
  const labels = Object.fromEntries(Object.entries(given).map(([key, value]) => [key, value ?? ""]));
  for (const [key, value] of Object.entries(labels)) {
    if (!isLabelKey(key))
      yield { field, value: key, detail: `a key must be an optional DNS prefix and '/', then ${LABEL_RULE}` };
    if (value !== "" && !LABEL_TEXT.test(value))
      yield { field: `${field}[${key}]`, value, detail: `must be ${LABEL_RULE}` };
  }
  if (!selects(selector, labels))
    yield { field, value: labels, detail: "`selector` does not match template `labels`" };
}

function isLabelKey(key: string): boolean {
  const slash = key.indexOf("/");
  return LABEL_TEXT.test(key.slice(slash + 1)) && (slash === -1 || DNS_SUBDOMAIN.test(key.slice(0, slash)));
}

function* specErrors(spec: PodSpec, path: string): Generator<ValidationError> {
  const { restartPolicy, activeDeadlineSeconds, ephemeralContainers } = spec;
  const volumes = located(spec.volumes, `${path}.volumes`);
  const containers = [
    ...located(spec.containers, `${path}.containers`),
    ...located(spec.initContainers, `${path}.initContainers`),
  ];
  const volumeNames = new Set(volumes.map(([, { name }]) => name));

  yield* nameErrors(volumes);
  yield* nameErrors(containers);
  for (const [field, container] of containers) yield* containerErrors(container, volumeNames, field);

  if (restartPolicy && restartPolicy !== "Always")
    yield { field: `${path}.restartPolicy`, value: restartPolicy, detail: 'must be "Always"' };
  const forbidden = "is not allowed in a ReplicaSet";
  if (activeDeadlineSeconds != null)
    yield { field: `${path}.activeDeadlineSeconds`, value: activeDeadlineSeconds, detail: forbidden };
  if (ephemeralContainers?.length)
    yield { field: `${path}.ephemeralContainers`, value: ephemeralContainers, detail: forbidden };
}

function* nameErrors(items: readonly Located<{ readonly name: string }>[]): Generator<ValidationError> {
  const taken = new Set<string>();
  for (const [path, { name }] of items) {
    const at = { field: `${path}.name`, value: name };
    if (!DNS_LABEL.test(name))
      yield {
        ...at,
        detail: "must be at most 63 lower-case letters, digits or '-', with no '-' at either end",
      };
    if (taken.has(name)) yield { ...at, detail: "must be unique" };
    taken.add(name);
  }
}

function* containerErrors(
  container: Container,
  volumes: ReadonlySet<string>,
  path: string,
): Generator<ValidationError> {
  if (!container.image) yield { field: `${path}.image`, detail: "must be set" };

  for (const [field, { containerPort }] of located(container.ports, `${path}.ports`)) {
    if (containerPort < 1 || containerPort > MAX_PORT)
      yield {
        field: `${field}.containerPort`,
        value: containerPort,
        detail: `must be between 1 and ${MAX_PORT}`,
      };
  }
  for (const [field, { name }] of located(container.volumeMounts, `${path}.volumeMounts`)) {
    if (!volumes.has(name))
      yield { field: `${field}.name`, value: name, detail: "must name one of the pod's volumes" };
  }
  const { requests, limits } = container.resources ?? {};
  for (const [resource, request] of Object.entries(requests ?? {})) {
    const limit = limits?.[resource];
    if (storedAmount(request) > storedAmount(limit))
      yield {
        field: `${path}.resources.requests[${resource}]`,
        value: request,
        detail: `must not exceed the limit of ${limit}`,
      };
  }
}

/** NaN when there is no quantity, so that every comparison with it is false. */
function storedAmount(value: unknown): number {
  const parsed = parseQuantity(value);
  return parsed === undefined ? NaN : Number(formatAmount(roundUp(parsed.amount, MILLI)));
}

function located<T>(items: readonly T[] | undefined, path: string): Located<T>[] {
  return (items ?? []).map((item, index) => [`${path}[${index}]`, item]);
}
