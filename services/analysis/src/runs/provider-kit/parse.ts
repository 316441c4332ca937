import { durationError, parseDuration } from "@slipway/expr/duration";
import { z } from "zod";

/** A Go duration, as milliseconds. Argo Rollouts stores an empty string for one that is not set. */
export function duration(fallback: string): z.ZodType<number> {
  return z
    .string()
    .optional()
    .transform((text) => text || fallback)
    .refine((text) => durationError(text) === undefined, {
      error: ({ input }) => durationError(String(input)),
    })
    .transform(parseDuration)
    .pipe(z.number().positive("must be longer than zero"));
}

/** The CRDs check only the types of a provider's settings, so the rest is checked here. */
export function settingsOf<T>(provider: string, shape: z.ZodType<T>, config: unknown): T {
  return checked(`invalid ${provider} settings`, shape, config);
}

export function replyOf<T>(vendor: string, shape: z.ZodType<T>, bytes: Buffer): T {
  return checked(`the reply is not what ${vendor} documents`, shape, parseJson(bytes.toString()));
}

function checked<T>(prefix: string, shape: z.ZodType<T>, value: unknown): T {
  const parsed = shape.safeParse(value);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new Error([prefix, issue?.path.join("."), issue?.message].filter(Boolean).join(": "));
}

/** Undefined for text that is not JSON. The parser's own error would quote a piece of the reply. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
