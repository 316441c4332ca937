import { apiVersionOf, type LabelSelector, POD_HASH_LABEL, type Rollout } from "@slipway/resources";
import { podTemplateError, type ValidationError } from "../../pod-template/index.ts";
import type { Observed } from "../observed.ts";
import { progressDeadlineSecondsOf } from "../spec.ts";
import { type CompleteRollout, withWorkload, WORKLOAD_KINDS, workloadKindOf } from "../workload.ts";
import { invalid, labelErrors, missing, negatives, type ValidationErrors } from "./errors.ts";
import { namedServiceErrors, templateErrors } from "./references.ts";
import { patternErrors } from "./routing.ts";
import { strategyErrors } from "./strategy.ts";

type Validated =
  | { readonly rollout: CompleteRollout; readonly error?: undefined }
  | { readonly rollout?: undefined; readonly error: ValidationError };

type Inputs = Pick<Observed, "rollout" | "workload" | "services" | "templates" | "patterns">;

/** The Rollout with its template and selector, or the first thing that is wrong. */
export function validate(observed: Inputs): Validated {
  const rollout = withWorkload(observed.rollout, observed.workload);
  function* errors(): ValidationErrors {
    yield* workloadErrors(observed);
    yield* specErrors(rollout);
    yield* strategyErrors(rollout);
    if (observed.patterns) yield* patternErrors(rollout, observed.patterns);
    yield* namedServiceErrors(rollout, observed.services);
    yield* templateErrors(rollout, observed.templates);
  }
  const [error] = errors();
  return error === undefined ? { rollout: rollout as CompleteRollout } : { error };
}

/** Whether the API server can be asked for what a selector matches. */
export function isUsableSelector(selector: LabelSelector | undefined): selector is LabelSelector {
  return selectorErrors(selector).next().done === true;
}

export function* workloadErrors({
  rollout: { spec },
  workload,
}: Pick<Inputs, "rollout" | "workload">): ValidationErrors {
  const { workloadRef, template } = spec;
  if (workloadRef === undefined) return;
  const { apiVersion, kind, name = "", scaleDown } = workloadRef;
  const known = workloadKindOf(workloadRef);

  // Go clients write an empty template back, with an empty list of containers.
  const parts = [template?.spec?.containers, template?.metadata?.labels, template?.metadata?.annotations];
  if (parts.some((part) => Object.keys(part ?? {}).length > 0)) {
    yield invalid("spec.template", "", "template must be empty for workload reference rollout");
  }
  if (known === undefined)
    yield invalid(
      "spec.workloadRef.kind",
      kind ?? "",
      `must be one of ${WORKLOAD_KINDS.map((each) => each.kind).join(", ")}`,
    );
  else if (apiVersion !== apiVersionOf(known))
    yield invalid("spec.workloadRef.apiVersion", apiVersion ?? "", `must be ${apiVersionOf(known)}`);
  if (scaleDown && !["never", "onsuccess", "progressively"].includes(scaleDown)) {
    yield invalid("spec.workloadRef.scaleDown", scaleDown, "must be never, onsuccess or progressively");
  }
  if (workload === undefined) yield invalid("spec.workloadRef.name", name, `${kind} "${name}" not found`);
}

export function* specErrors(rollout: Rollout): ValidationErrors {
  const {
    replicas,
    minReadySeconds = 0,
    revisionHistoryLimit,
    selector,
    template,
    analysis = {},
    rollbackWindow = {},
  } = rollout.spec;
  yield* negatives("spec", { replicas, minReadySeconds, revisionHistoryLimit });
  yield* negatives("spec.analysis", analysis);
  yield* negatives("spec.rollbackWindow", rollbackWindow);
  yield* selectorErrors(selector);

  const error = podTemplateError(template, selector ?? {}, "spec.template");
  if (error !== undefined) yield error;

  const deadline = progressDeadlineSecondsOf(rollout);
  if (deadline <= minReadySeconds)
    yield invalid("spec.progressDeadlineSeconds", deadline, "must be greater than minReadySeconds");
}

function* selectorErrors(selector: LabelSelector | undefined): ValidationErrors {
  if (selector === undefined) return yield missing("spec.selector");
  const { matchLabels = {}, matchExpressions = [] } = selector;
  if (Object.keys(matchLabels).length + matchExpressions.length === 0)
    yield invalid("spec.selector", selector, "empty selector is invalid for deployment");

  const requirements = [
    ...Object.entries(matchLabels).map(([key, value]) => ({
      field: "spec.selector.matchLabels",
      key,
      operator: "In",
      values: [value],
    })),
    ...matchExpressions.map((expression, index) => ({
      field: `spec.selector.matchExpressions[${index}]`,
      ...expression,
    })),
  ];
  for (const { field, key, operator, values = [] } of requirements) {
    const takesValues = operator === "In" || operator === "NotIn";
    yield* labelErrors(field, key, values);
    if (key === POD_HASH_LABEL)
      yield invalid(field, key, "this label is set by the controller, and differs for each revision");
    if (!takesValues && operator !== "Exists" && operator !== "DoesNotExist")
      yield invalid(`${field}.operator`, operator, "not a valid selector operator");
    if (takesValues !== values.length > 0)
      yield invalid(
        `${field}.values`,
        values,
        `must ${takesValues ? "not " : ""}be empty for operator ${operator}`,
      );
  }
}
