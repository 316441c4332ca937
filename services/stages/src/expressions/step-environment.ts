import { define, NIL_MAP, parameters, types, type Value } from "@slipway/expr";
import type { Variable } from "@slipway/resources";
import { storedValue } from "./artifacts.ts";
import { PROJECT_FUNCTIONS, projectEnvironment, type ProjectScope } from "./environment.ts";
import { expectName } from "./reads.ts";
import type { Secrets } from "./secrets.ts";
import { type TemplateEnvironment, withVars } from "./template.ts";
import { withVariables } from "./variables.ts";

export const STEP_FUNCTIONS = [...PROJECT_FUNCTIONS, "always", "success", "failure", "status"];

/** By alias. Null for a step or task that has ended without any. */
type Outputs = Readonly<Record<string, object | null>>;

/** What the expressions of one step can see, besides the objects that they read. */
export interface StepScope extends Omit<ProjectScope, "answers"> {
  readonly ctx: object;
  readonly promotionVars: readonly Variable[];
  readonly stepVars: readonly Variable[];
  readonly outputs: Outputs;
  readonly task: { readonly outputs: Outputs } | null;
  /** How each earlier step ended, by its alias. */
  readonly stepMetas: object;
  readonly hasFailed: boolean;
  /** The outcomes of the earlier steps of the same task, by the alias that they have in it. */
  readonly statuses: ReadonlyMap<string, string>;
}

/** Call it inside `untilRead`. */
export function stepEnvironment(scope: StepScope & ProjectScope, secrets: Secrets): TemplateEnvironment {
  const { ctx, promotionVars, stepVars, outputs, task, stepMetas, hasFailed, statuses } = scope;
  const outer = withVars(withVariables(projectEnvironment(scope, secrets), { ctx }), promotionVars);
  const inner = withVariables(outer, { task: null, stepMetas }, storedValue);
  const variables = {
    ...inner.variables,
    outputs: { type: types.MAP, value: outputsValue(outputs) },
    ...(task && { task: { type: types.MAP, value: new Map([["outputs", outputsValue(task.outputs)]]) } }),
  };
  const functions = {
    ...inner.functions,
    always: define([], types.BOOL, () => true),
    success: define([], types.BOOL, () => !hasFailed),
    failure: define([], types.BOOL, () => hasFailed),
    status: define([parameters.text], types.STRING, ([alias]) => statuses.get(expectName(alias)) ?? ""),
  };
  return withVars({ ...inner, variables, functions }, stepVars);
}

function outputsValue(outputs: Outputs): Value {
  return new Map(
    Object.entries(outputs).map(([alias, output]) => [alias, output ? storedValue(output) : NIL_MAP]),
  );
}
