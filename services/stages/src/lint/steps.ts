// Lints promotion steps, as far as is possible before their expressions are evaluated.
import { ExprError, foreignCalls } from "@slipway/expr";
import {
  dotted,
  errorAt,
  type Finding,
  intendedName,
  type Path,
  type PromotionStep,
  stringsIn,
  warningAt,
} from "@slipway/resources";
import type { z } from "zod";
import { hasExpression, partsOf } from "../expressions/template.ts";
import { LEDGER } from "../reconcilers/promotions/ledger.ts";
import { validateStep } from "../reconcilers/promotions/validation.ts";
import { STEP_FUNCTIONS } from "../expressions/step-environment.ts";
import { STEPS } from "../steps/index.ts";

const EXPRESSION = /\$\{\{.*?\}\}|\$\{%.*?%\}/gs;
const OUTPUT_OF = /(?<![\w.])(?:task\.)?outputs(?:\.(\w+)|\[["']([^"']+)["']\])/g;

export function* stepFindings(
  steps: readonly PromotionStep[],
  path: Path,
  isTask: boolean,
): Generator<Finding> {
  const aliases = steps.map(({ as, task }, index) => as || `${task ? "task" : "step"}-${index + 1}`);
  for (const [index, step] of steps.entries()) {
    const at = [...path, index];
    if (aliases.indexOf(aliases[index] ?? "") < index) yield errorAt(dotted([...at, "as"]), "must be unique");
    if (!isTask && step.as === LEDGER) yield errorAt(dotted([...at, "as"]), "is reserved");
    yield* outputFindings(step, at, aliases.slice(0, index), isTask);
    if (!step.uses) continue;

    const error = validateStep({ ...step, uses: step.uses, as: "" });
    const intended = STEPS.has(step.uses) ? undefined : intendedName(step.uses, STEPS.keys());
    if (error)
      yield errorAt(dotted([...at, "uses"]), error + (intended ? `; did you mean "${intended}"?` : ""));
    else yield* configFindings(step.config ?? {}, STEPS.get(step.uses)?.config, [...at, "config"]);
  }
}

export function* expressionFindings(value: unknown, path: Path): Generator<Finding> {
  for (const [at, text] of stringsIn(value, path)) {
    try {
      for (const name of expressionsIn(text).flatMap(foreignCalls)) {
        if (STEP_FUNCTIONS.includes(name)) continue;
        const intended = intendedName(name, STEP_FUNCTIONS);
        yield errorAt(dotted(at), `unknown function ${name}${intended ? `; did you mean ${intended}?` : ""}`);
      }
    } catch (error) {
      if (!(error instanceof ExprError)) throw error;
      yield errorAt(dotted(at), error.message);
    }
  }
}

function expressionsIn(text: string): string[] {
  return [...partsOf(text)].flatMap(({ expression }) => expression ?? []);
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

/** Inside a task, plain `outputs` are those of the Stage that calls it. */
function* outputFindings(
  step: PromotionStep,
  path: Path,
  earlier: readonly string[],
  isTask: boolean,
): Generator<Finding> {
  for (const [at, text] of stringsIn(step, path)) {
    for (const [whole, plain, quoted] of (text.match(EXPRESSION) ?? []).join().matchAll(OUTPUT_OF)) {
      const alias = plain ?? quoted ?? "";
      const isOwn = whole.startsWith("task.") === isTask;
      if (isOwn && !earlier.includes(alias.split("::")[0] ?? ""))
        yield warningAt(dotted(at), `no earlier step has the alias "${alias}"`);
    }
  }
}
