import { z } from "zod";
import { readText } from "../workspace/files.ts";
import { defineStep, type Step } from "../step.ts";
import { nonEmpty } from "./fields.ts";
import { type Format, parseTask } from "./tasks.ts";

const config = z.strictObject({
  path: nonEmpty,
  outputs: z.array(z.strictObject({ name: nonEmpty, fromExpression: nonEmpty })).min(1),
});

function parseStep(format: Format): Step<z.infer<typeof config>> {
  return defineStep({
    isLocal: true,
    config,
    async run({ path, outputs }, { workspace, evaluator }) {
      const { text } = await readText(workspace, path);
      return { status: "Succeeded", output: await evaluator.run(parseTask, { format, path, text, outputs }) };
    },
  });
}

export const yamlParse = parseStep("yaml");
export const jsonParse = parseStep("json");
export const tomlParse = parseStep("toml");
