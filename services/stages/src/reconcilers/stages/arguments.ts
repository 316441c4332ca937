import { ExprError } from "@slipway/expr";
import type { FreightReference, Variable } from "@slipway/resources";
import { defineTask } from "@slipway/workers/task";
import { projectEnvironment, untilRead, withVariables, withVars } from "../../expressions/index.ts";
import type { Answers } from "../../expressions/reads.ts";
import { render } from "../../expressions/template.ts";

interface Input {
  readonly args: readonly { readonly name: string; readonly value: string }[];
  readonly vars: readonly Variable[];
  readonly ctx: { readonly project: string; readonly stage: string };
  readonly freight: readonly FreightReference[];
  readonly answers: Answers;
  readonly now: number;
}

/** They are stored in the AnalysisRun. */
const MAX_KIB = 512;

export const EVALUATE_ARGS = defineTask("evaluating the verification's args", (input: Input) =>
  untilRead(() => evaluateArgs(input)),
);

function evaluateArgs({ args, vars, ctx, freight, answers, now }: Input): Record<string, string> {
  const base = withVariables(projectEnvironment({ freight, answers, now }), { ctx });
  const environment = withVars(base, mentioned(vars, args));
  const values = args.map(({ name, value: template }) => {
    const { value, text } = render(template, environment);
    if (text === undefined) throw new ExprError(`the argument "${name}" is nil, where a string is needed`);
    return [name, typeof value === "string" ? value : text] as const;
  });
  if (values.reduce((sum, [, value]) => sum + Buffer.byteLength(value), 0) > MAX_KIB * 1024)
    throw new ExprError(`the arguments are longer than ${MAX_KIB} KiB in all`);
  return Object.fromEntries(values);
}

/** The Stage's other variables are for its steps, and may need what only a Promotion has. */
function mentioned(vars: readonly Variable[], args: readonly Variable[]): Variable[] {
  return vars.reduceRight<Variable[]>((needed, variable) => {
    const isNeeded = [...args, ...needed].some(
      ({ value = "" }) => value.includes("vars") && value.includes(variable.name),
    );
    return isNeeded ? [variable, ...needed] : needed;
  }, []);
}
