// Which variables and earlier steps each part of a Stage or a task can see.
import {
  type Finding,
  type Path,
  type PromotionStep,
  type PromotionTask,
  Stage,
  type Variable,
} from "@slipway/resources";
import { contextOf } from "../reconcilers/promotions/ctx.ts";
import { expressionFindings, type Surroundings, type Visible } from "./expressions.ts";
import { aliasesOf, findTask } from "./steps.ts";

const PROMOTION_CTX = contextOf({ metadata: { name: "" }, spec: { stage: "", freight: "" } }, {});
const VERIFICATION_CTX = { project: "", stage: "" };

export async function* stageExpressionFindings(
  { spec }: Stage,
  surroundings: Surroundings,
): AsyncGenerator<Finding> {
  const at = ["spec", "promotionTemplate", "spec"];
  const { vars, steps = [] } = spec.promotionTemplate?.spec ?? {};
  const outer = { ctx: PROMOTION_CTX, vars: [], hasAllVars: true };
  const ofStage = yield* declare(spec.vars, ["spec", "vars"], outer, surroundings);
  const ofTemplate = yield* declare(vars, [...at, "vars"], ofStage, surroundings);
  yield* stepsFindings(steps, [...at, "steps"], ofTemplate, false, surroundings);

  const ofArgs = { ...ofStage, ctx: VERIFICATION_CTX };
  yield* expressionFindings(spec.verification?.args, ["spec", "verification", "args"], ofArgs, surroundings);
}

export async function* taskExpressionFindings(
  { metadata, spec }: PromotionTask,
  surroundings: Surroundings,
): AsyncGenerator<Finding> {
  const given = surroundings.related.all(Stage).flatMap(({ spec: stage }) => {
    const template = stage.promotionTemplate?.spec;
    const calls = template?.steps?.filter(({ task }) => task?.name === metadata.name) ?? [];
    return calls.flatMap((call) => namesOf(stage.vars, template?.vars, call.vars));
  });
  const steps = { earlier: aliasesOf(spec.steps), isTask: true };
  const outer = { ctx: PROMOTION_CTX, vars: [...given, ...namesOf(spec.vars)], hasAllVars: false, steps };
  yield* expressionFindings(spec.vars, ["spec", "vars"], outer, surroundings);
  yield* stepsFindings(spec.steps, ["spec", "steps"], outer, true, surroundings);
}

async function* stepsFindings(
  steps: readonly PromotionStep[],
  path: Path,
  outer: Visible,
  isTask: boolean,
  surroundings: Surroundings,
): AsyncGenerator<Finding> {
  const aliases = aliasesOf(steps);
  for (const [index, { vars, task, if: condition, config }] of steps.entries()) {
    const called = task && findTask(task, surroundings.related);
    const before = {
      ctx: outer.ctx,
      vars: [...outer.vars, ...namesOf(called?.spec.vars)],
      hasAllVars: outer.hasAllVars && (task === undefined || called !== undefined),
      steps: { earlier: aliases.slice(0, index), isTask },
    };
    const visible = yield* declare(vars, [...path, index, "vars"], before, surroundings);
    yield* expressionFindings({ if: condition, config }, [...path, index], visible, surroundings);
  }
}

/** Each variable sees those before it. Returns what is visible after the last. */
async function* declare(
  vars: readonly Variable[] = [],
  path: Path,
  outer: Visible,
  surroundings: Surroundings,
): AsyncGenerator<Finding, Visible> {
  const visible = { ...outer, vars: [...outer.vars] };
  for (const [index, { name, value }] of vars.entries()) {
    yield* expressionFindings(value, [...path, index, "value"], visible, surroundings);
    visible.vars.push(name);
  }
  return visible;
}

function namesOf(...lists: (readonly Variable[] | undefined)[]): string[] {
  return lists.flatMap((vars = []) => vars.map(({ name }) => name));
}
