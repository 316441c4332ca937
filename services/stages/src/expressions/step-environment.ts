import { define, parameters, types } from "@slipway/expr";
import type { Variable } from "@slipway/resources";
import { storedValue } from "./artifacts.ts";
import { PROJECT_FUNCTIONS, projectEnvironment, type ProjectScope } from "./environment.ts";
import { expectName } from "./reads.ts";
import type { Secrets } from "./secrets.ts";
import { type TemplateEnvironment, withVars } from "./template.ts";
import { withVariables } from "./variables.ts";

export const STEP_FUNCTIONS = [...PROJECT_FUNCTIONS, "always", "success", "failure", "status"];

/** What the expressions of one step can see, besides the objects that they read. */
export interface StepScope extends Omit<ProjectScope, "answers"> {
  readonly ctx: object;
  readonly promotionVars: readonly Variable[];
  readonly stepVars: readonly Variable[];
  readonly outputs: object;
  readonly task: { readonly outputs: object } | null;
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
  const inner = withVariables(outer, { outputs, task, stepMetas }, storedValue);
  const functions = {
    ...inner.functions,
    always: define([], types.BOOL, () => true),
    success: define([], types.BOOL, () => !hasFailed),
    failure: define([], types.BOOL, () => hasFailed),
    status: define([parameters.text], types.STRING, ([alias]) => statuses.get(expectName(alias)) ?? ""),
  };
  return withVars({ ...inner, functions }, stepVars);
}
