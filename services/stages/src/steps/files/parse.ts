import { z } from "zod";
import { evaluateBare } from "../../expressions/index.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import { withFileName, readText } from "../workspace/files.ts";
import { defineStep, type Step } from "../step.ts";
import { nonEmpty } from "./fields.ts";
import { readJson } from "./formats/json.ts";
import { readYaml } from "./formats/yaml.ts";

const config = z.strictObject({
  path: nonEmpty,
  outputs: z.array(z.strictObject({ name: nonEmpty, fromExpression: nonEmpty })).min(1),
});

function parseStep(read: (text: string) => unknown): Step<z.infer<typeof config>> {
  return defineStep({
    config,
    async run({ path, outputs }, { workspace, environment }) {
      const { text } = await readText(workspace, path);
      const document = z.record(z.string(), z.unknown()).safeParse(withFileName(path, () => read(text))).data;
      if (!document) throw new TerminalError(`${path}: it is not a mapping`);

      const values = outputs.map(({ name, fromExpression }): [string, unknown] => [
        name,
        withFileName(`${path}, output ${name}`, () => evaluateBare(fromExpression, document, environment)),
      ]);
      return { status: "Succeeded", output: Object.fromEntries(values) };
    },
  });
}

export const yamlParse = parseStep(readYaml);
export const jsonParse = parseStep(readJson);
