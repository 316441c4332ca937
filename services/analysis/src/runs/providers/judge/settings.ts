import { prometheusServer } from "@slipway/resources/http-options";
import { z } from "zod";
import { duration } from "../../provider-kit/parse.ts";

export const MIN_PLANNED_BLOCKS = 4;
export const MAX_BLOCKS = 2000;
export const DEFAULT_MIN_REQUESTS = 1000;

const metricName = z.string().regex(/^[a-zA-Z_:][\w:]*$/, "must be a metric's name, without labels");
/** PromQL label matchers, with or without their braces. */
const matchers = z
  .string()
  .transform((text) =>
    text
      .trim()
      .replace(/^\{(.*)\}$/s, "$1")
      .trim()
      .replace(/,$/, ""),
  )
  .pipe(z.string().min(1, "must not be empty"));

export const judgeSettings = z
  .strictObject({
    ...prometheusServer.shape,
    canary: matchers,
    baseline: matchers,
    errors: z.strictObject({ counter: metricName, failed: matchers }).optional(),
    latency: z.strictObject({ histogram: metricName }).optional(),
    duration: duration("30m"),
    block: duration("30s").refine((ms) => ms % 1000 === 0, "must be whole seconds"),
    // It is a string when it comes from an arg.
    minRequests: z
      .union([z.int(), z.string().regex(/^\d+$/).transform(Number)])
      .pipe(z.int().min(1))
      .default(DEFAULT_MIN_REQUESTS),
  })
  .refine(({ errors, latency }) => errors ?? latency, "give errors, latency or both")
  .refine(({ canary, baseline }) => canary !== baseline, "canary and baseline select the same series")
  .refine(
    ({ duration: whole, block }) => whole / block >= MIN_PLANNED_BLOCKS && whole / block <= MAX_BLOCKS,
    `duration must be from ${MIN_PLANNED_BLOCKS} to ${MAX_BLOCKS} times block`,
  );

export type JudgeSettings = z.infer<typeof judgeSettings>;
