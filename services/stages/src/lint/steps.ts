// Lints promotion steps, as far as is possible before their expressions are evaluated.
import {
  ClusterPromotionTask,
  dotted,
  errorAt,
  type Finding,
  findRelated,
  intendedName,
  type Kind,
  type Path,
  type PromotionStep,
  PromotionTask,
  type RelatedObjects,
  stringsIn,
  warningAt,
} from "@slipway/resources";
import type { z } from "zod";
import { hasExpression } from "../expressions/template.ts";
import { LEDGER } from "../reconcilers/promotions/ledger.ts";
import type { TaskReference } from "../reconcilers/promotions/tasks.ts";
import { validateStep, whyUnsupported } from "../reconcilers/promotions/validation.ts";
import { STEPS } from "../steps/index.ts";

export function aliasesOf(steps: readonly PromotionStep[]): string[] {
  return steps.map(({ as, task }, index) => as || `${task ? "task" : "step"}-${index + 1}`);
}

export function kindOfTask({ kind }: TaskReference): Kind<PromotionTask> {
  return kind === ClusterPromotionTask.kind ? ClusterPromotionTask : PromotionTask;
}

export function findTask(task: TaskReference, related: RelatedObjects): PromotionTask | undefined {
  return findRelated(related, kindOfTask(task), task.name);
}

export function* stepFindings(
  steps: readonly PromotionStep[],
  path: Path,
  isTask: boolean,
): Generator<Finding> {
  const aliases = aliasesOf(steps);
  for (const [index, step] of steps.entries()) {
    const at = [...path, index];
    if (aliases.indexOf(aliases[index] ?? "") < index) yield errorAt(dotted([...at, "as"]), "must be unique");
    if (!isTask && step.as === LEDGER) yield errorAt(dotted([...at, "as"]), "is reserved");
    if (!step.uses) continue;

    const [named, field] = [{ ...step, uses: step.uses, as: "" }, dotted([...at, "uses"])];
    const [error, lack] = [validateStep(named), whyUnsupported(named)];
    const intended = STEPS.has(step.uses) ? undefined : intendedName(step.uses, STEPS.keys());
    if (intended) yield errorAt(field, `${lack}; did you mean "${intended}"?`);
    else if (error) yield errorAt(field, error);
    else if (lack) yield warningAt(field, `${lack}, so the Promotion fails whenever its "if" is true`);
    else yield* configFindings(step.config ?? {}, STEPS.get(step.uses)?.config, [...at, "config"]);
  }
}

function* configFindings(config: object, schema: z.ZodType | undefined, path: Path): Generator<Finding> {
  const open = [...stringsIn(config)].filter(([, text]) => hasExpression(text)).map(([at]) => at);
  for (const issue of schema?.safeParse(config).error?.issues ?? []) {
    if (issue.code === "unrecognized_keys") {
      for (const key of issue.keys) yield errorAt(dotted([...path, ...issue.path, key]), "unknown field");
      continue;
    }
    const isOpen = open.some((at) => issue.path.every((key, depth) => at[depth] === key));
    if (!isOpen)
      yield errorAt(
        dotted([...path, ...issue.path]),
        issue.message.replace(/^Invalid input: (.*), received undefined$/, "must be set"),
      );
  }
}
