import { z } from "zod";
import { defineStep } from "../step.ts";
import { empty, findCheckout } from "./checkout.ts";
import { text } from "./config.ts";

export const gitClear = defineStep({
  config: z.strictObject({ path: text }),
  isLocal: true,

  async run({ path }, { workspace }) {
    await findCheckout(workspace, path);
    await empty(await workspace.resolve(path));
    return { status: "Succeeded" };
  },
});
