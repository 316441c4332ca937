import { tryParseDuration } from "@slipway/expr/duration";
import { z } from "zod";
import { parseJson } from "./json.ts";

const MAX_NAMED_SERIES = 10;

/** A Go duration, as milliseconds. Argo Rollouts stores an empty string for one that is not set. */
export function duration(fallback: string): z.ZodType<number> {
  return z
    .string()
    .optional()
    .transform((text) => tryParseDuration(text || fallback))
    .pipe(z.number("must be a duration such as 5m").positive("must be longer than zero"));
}

/** The CRDs leave these settings unchecked, so this is where a fault is first seen. */
export function settingsOf<T>(provider: string, shape: z.ZodType<T>, config: unknown): T {
  return checked(`invalid ${provider} settings`, shape, config);
}

export function replyOf<T>(vendor: string, shape: z.ZodType<T>, body: string): T {
  return checked(`the reply is not what ${vendor} documents`, shape, parseJson(body));
}

/** For a provider whose `result` has room for one series. Judging the first alone would hide the others. */
export function severalSeries(names: readonly string[], advice: string): Error {
  const more = names.length > MAX_NAMED_SERIES ? ` and ${names.length - MAX_NAMED_SERIES} more` : "";
  const named = names.slice(0, MAX_NAMED_SERIES).join("; ");
  return new Error(`the query returned ${names.length} series (${named}${more}): ${advice}`);
}

function checked<T>(complaint: string, shape: z.ZodType<T>, value: unknown): T {
  const parsed = shape.safeParse(value);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new Error([complaint, issue?.path.join("."), issue?.message].filter(Boolean).join(": "));
}
