import { z } from "zod";
import { editText } from "../workspace/files.ts";
import { defineStep, type Step } from "../step.ts";
import { changed, nonEmpty } from "./fields.ts";
import { updateJson } from "./formats/json-update.ts";
import { updateYaml } from "./formats/yaml-update.ts";

const config = z.strictObject({
  path: nonEmpty,
  updates: z.array(z.strictObject({ key: nonEmpty, value: z.json() })).min(1),
});

function updateStep(
  update: (text: string, key: string, value: unknown) => string,
): Step<z.infer<typeof config>> {
  return defineStep({
    config,
    async run({ path, updates }, { workspace }) {
      await editText(workspace, path, (original) =>
        updates.reduce((text, { key, value }) => update(text, key, value), original),
      );
      return changed(
        `Updated ${path}`,
        updates.map(({ key, value }) => `${key}: ${JSON.stringify(value)}`),
      );
    },
  });
}

export const yamlUpdate = updateStep(updateYaml);
export const jsonUpdate = updateStep(updateJson);
