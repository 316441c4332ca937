// What the expressions of one step can see.
import { define, parameters, types } from "@slipway/expr";
import {
  type FreightReference,
  KARGO,
  namespaceOf,
  type Promotion,
  type PromotionStatus,
} from "@slipway/resources";
import { PROJECT_FUNCTIONS } from "../../expressions/environment.ts";
import { retype } from "../../expressions/retype.ts";
import { hasExpression, render, type TemplateEnvironment, withVars } from "../../expressions/template.ts";
import { withVariables } from "../../expressions/variables.ts";
import type { Output } from "../../steps/step.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import { finishedSteps, hasFailed, outputIn } from "./status.ts";
import { aliasIn, type NamedStep, taskOf } from "./tasks.ts";

export const STEP_FUNCTIONS = [...PROJECT_FUNCTIONS, "always", "success", "failure", "status"];

export interface StepScope {
  readonly promotion: Promotion;
  readonly status: PromotionStatus;
  readonly freightAlias: string | undefined;
  readonly uiBaseUrl: string;
}

/** Call it inside `withReads`. */
export function stepEnvironment(
  step: NamedStep,
  scope: StepScope,
  base: TemplateEnvironment,
): TemplateEnvironment {
  const { promotion, status } = scope;
  const task = taskOf(step.as);
  const outputs = outputsSoFar(status);
  const prefix = aliasIn(task, "");
  const siblings = [...outputs].flatMap(([alias, output]) =>
    alias.startsWith(prefix) ? [[alias.slice(prefix.length), output] as const] : [],
  );

  const outer = withVars(withVariables(base, { ctx: contextOf(step, scope) }), promotion.spec.vars);
  const inner = withVariables(outer, {
    outputs: Object.fromEntries(outputs),
    task: task === undefined ? null : { outputs: Object.fromEntries(siblings) },
  });
  const functions = {
    ...inner.functions,
    always: define([], types.BOOL, () => true),
    success: define([], types.BOOL, () => !hasFailed(status)),
    failure: define([], types.BOOL, () => hasFailed(status)),
    status: define(
      [parameters.text],
      types.STRING,
      ([wanted]) => finishedSteps(status).find(({ alias }) => alias === aliasIn(task, wanted))?.status ?? "",
    ),
  };
  return withVars({ ...inner, functions }, step.vars);
}

/** By alias, of steps and of tasks. Those left from before the Promotion started over are not among them. */
export function outputsSoFar(status: PromotionStatus): ReadonlyMap<string, Output> {
  const aliases = finishedSteps(status).flatMap(({ alias = "" }) => [alias, taskOf(alias) ?? alias]);
  return new Map(
    aliases.flatMap((alias) => {
      const output = outputIn(status.state, alias);
      return output === undefined ? [] : [[alias, output] as const];
    }),
  );
}

export function holds(condition: string, environment: TemplateEnvironment): boolean {
  const answer = hasExpression(condition) ? render(condition, environment).value : retype(condition);
  if (typeof answer === "boolean") return answer;
  throw new TerminalError(`"if" must give a boolean, and gave ${JSON.stringify(answer)}`);
}

export function membersOf({ freightCollection }: PromotionStatus): FreightReference[] {
  return Object.values(freightCollection?.items ?? {});
}

function contextOf(step: NamedStep, { promotion, status, freightAlias, uiBaseUrl }: StepScope): object {
  const { name, annotations } = promotion.metadata;
  return {
    project: namespaceOf(promotion),
    stage: promotion.spec.stage,
    promotion: name,
    uiBaseUrl,
    targetFreight: {
      name: status.freight?.name ?? "",
      alias: freightAlias ?? "",
      origin: { name: status.freight?.origin?.name ?? "" },
    },
    meta: {
      promotion: {
        actor: annotations?.[KARGO.createActor] ?? "",
        rollback: annotations?.[KARGO.rollback] === "true",
      },
      step: { alias: step.as },
    },
  };
}
