import { durationError, parseDuration } from "@slipway/expr/duration";
import { z } from "zod";

/** A Go duration of zero or more, as milliseconds. */
export const goDuration = z.string().transform((text, context) => {
  const error = durationError(text);
  if (error === undefined) return parseDuration(text);
  context.addIssue(error);
  return z.NEVER;
});
