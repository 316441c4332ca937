import { z } from "zod";
import { defineStep } from "../step.ts";

export const composeOutput = defineStep({
  isLocal: true,
  config: z.record(z.string(), z.unknown()),
  run: async (output) => ({ status: "Succeeded", output }),
});
