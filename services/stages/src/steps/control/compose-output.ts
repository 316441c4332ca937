import { z } from "zod";
import { defineStep } from "../step.ts";

export const composeOutput = defineStep({
  config: z.record(z.string(), z.unknown()),
  run: async (output) => ({ status: "Succeeded", output }),
});
