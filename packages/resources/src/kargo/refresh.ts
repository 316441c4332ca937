import { z } from "zod";
import { KARGO } from "./names.ts";

export const lastHandledRefresh = z
  .string()
  .describe(`The last value of the annotation \`${KARGO.refresh}\` that Slipway has acted on.`);
