import { tryParseDuration } from "@slipway/expr/duration";
import { z } from "zod";

/** Just under the longest delay that `setTimeout` accepts. */
const MAX_MS = 24 * 24 * 3_600_000;

/** A config field such as `30s`, as milliseconds. */
export const duration = z
  .string()
  .transform((text) => tryParseDuration(text) ?? 0)
  .refine((ms) => ms > 0 && ms <= MAX_MS, "must be a duration such as 30s or 1h30m, of at most 576h");
