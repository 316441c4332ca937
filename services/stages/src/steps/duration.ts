import { z } from "zod";
import { goDuration } from "../model/go-duration.ts";

/** Just under the longest delay that `setTimeout` accepts. */
const MAX_MS = 24 * 24 * 3_600_000;

/** A config field such as `30s`, as milliseconds. */
export const duration = goDuration.pipe(
  z.number().positive("must be longer than zero").max(MAX_MS, "must be at most 576h"),
);
