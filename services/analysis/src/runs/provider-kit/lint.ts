import { ExprError } from "@slipway/expr";
import { dotted, errorAt, type Path, type Finding, stringsIn } from "@slipway/resources";
import type { z } from "zod";
import { usesArg } from "../../templates/args.ts";

/** Checks a config against its schema, apart from the fields that an arg fills in. */
export function* lintSettings(
  schema: z.ZodType,
  config: unknown,
  at: (...path: Path) => string,
): Generator<Finding> {
  const fromArgs = [...stringsIn(config)].filter(([, text]) => usesArg(text)).map(([path]) => dotted(path));
  for (const { path, message } of schema.safeParse(config).error?.issues ?? [])
    if (!fromArgs.includes(dotted(path))) yield errorAt(at(...path), message);
}

export function* lintExpression(field: string, compile: () => unknown): Generator<Finding> {
  try {
    compile();
  } catch (error) {
    if (!(error instanceof ExprError)) throw error;
    yield errorAt(field, error.message);
  }
}
