import { z } from "zod";
import { defineStep } from "../step.ts";

export const fail = defineStep({
  isLocal: true,
  config: z.strictObject({ message: z.string().optional() }),
  run: async ({ message }) => ({ status: "Failed", message: message || "failed, as its manifest asks" }),
});
