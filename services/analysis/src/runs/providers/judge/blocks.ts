import { defineTask } from "@slipway/workers/task";
import type { HttpReply } from "../../provider-kit/reply.ts";
import { parseSeries } from "../../replies/prometheus.ts";
import { type Block, type Histogram, LEAD_BLOCKS, slowRequests } from "./evidence.ts";
import { type Aspect, judgeAspects, type JudgeOptions } from "./result.ts";

/** In whole seconds. */
export interface TimeRange {
  readonly start: number;
  readonly step: number;
  readonly blocks: number;
}

/** Prometheus' replies about one version. */
export interface Counts {
  readonly errors: { readonly all: HttpReply; readonly failed: HttpReply } | undefined;
  readonly latency: HttpReply | undefined;
}

export interface Replies {
  readonly canary: Counts;
  readonly baseline: Counts;
}

export const compareVersions = defineTask(
  "comparing the canary with the baseline",
  (input: { replies: Replies; range: TimeRange; options: JudgeOptions }) =>
    judgeAspects(aspectsIn(input.replies, input.range), input.options),
);

function aspectsIn({ canary, baseline }: Replies, range: TimeRange): Aspect[] {
  const aspects: Aspect[] = [];
  if (canary.errors && baseline.errors)
    aspects.push({
      name: "errors",
      blocks: paired(errorsIn(canary.errors, range), errorsIn(baseline.errors, range)),
    });
  if (canary.latency && baseline.latency) {
    const read = (reply: HttpReply): Histogram[] => increasesIn(reply, range, LEAD_BLOCKS);
    aspects.push({
      name: "latency",
      blocks: slowRequests(paired(read(canary.latency), read(baseline.latency))),
    });
  }
  return aspects;
}

function errorsIn(replies: NonNullable<Counts["errors"]>, range: TimeRange): Block["canary"][] {
  const [all, bad] = [increasesIn(replies.all, range), increasesIn(replies.failed, range)];
  return all.map((each, index) => ({ all: each.get(Infinity) ?? 0, bad: bad[index]?.get(Infinity) ?? 0 }));
}

/** A counter's increase in each block, by the `le` of its buckets. One without buckets has only Infinity. */
function increasesIn(reply: HttpReply, { start, step, blocks }: TimeRange, lead = 0): Histogram[] {
  const firstEnd = start + (1 - lead) * step;
  const histograms = Array.from({ length: lead + blocks }, () => new Map<number, number>());
  for (const { metric, values } of parseSeries(reply)) {
    const edge = Number((metric["le"] ?? "+Inf").replace("Inf", "Infinity"));
    for (const [time, increase] of values) {
      // Some servers move the steps to multiples of their length, and two versions may spell one edge differently.
      const histogram = histograms[Math.ceil((time - firstEnd) / step)];
      if (Number.isFinite(increase)) histogram?.set(edge, (histogram.get(edge) ?? 0) + increase);
    }
  }
  return histograms;
}

function paired<T>(canary: readonly T[], baseline: readonly T[]): { canary: T; baseline: T }[] {
  return canary.map((each, index) => ({ canary: each, baseline: baseline[index] as T }));
}
