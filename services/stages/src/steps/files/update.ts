import { z } from "zod";
import { editText } from "../workspace/files.ts";
import { defineStep, type Step } from "../step.ts";
import { changed, nonEmpty } from "./fields.ts";
import { updateJsonTask, updateTomlTask, updateYamlTask } from "./tasks.ts";

/** A config is JSON already, and `z.json()` would walk through all of a large value. */
const value = z.unknown().refine((given) => given !== undefined, "is required");

const config = z.strictObject({
  path: nonEmpty,
  updates: z.array(z.strictObject({ key: nonEmpty, value })).min(1),
});

function updateStep(task: typeof updateYamlTask): Step<z.infer<typeof config>> {
  return defineStep({
    isLocal: true,
    refusesNil: true,
    config,
    async run({ path, updates }, { workspace, offload }) {
      const { details } = await editText(workspace, path, (text) => offload(task, { text, updates }));
      return changed(`Updated ${path}`, details);
    },
  });
}

export const yamlUpdate = updateStep(updateYamlTask);
export const jsonUpdate = updateStep(updateJsonTask);
export const tomlUpdate = updateStep(updateTomlTask);
