import { prometheusServer } from "@slipway/resources/analysis";
import { z } from "zod";
import { duration } from "../../provider-kit/parse.ts";

const MAX_BLOCKS = 2000;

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
      .default(1000),
  })
  .refine(({ errors, latency }) => errors ?? latency, "give errors, latency or both")
  .refine(({ canary, baseline }) => canary !== baseline, "canary and baseline select the same series")
  .refine(
    ({ duration: whole, block }) => whole / block >= 4 && whole / block <= MAX_BLOCKS,
    `duration must be from 4 to ${MAX_BLOCKS} times block`,
  );

export type JudgeSettings = z.infer<typeof judgeSettings>;
