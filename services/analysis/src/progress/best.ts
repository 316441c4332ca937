// The best that a Rollout or an Experiment has reached, which its progress deadline is measured against.
// It is kept in a condition, because Argo Rollouts' CRDs would drop a status field of our own.
import type { Condition } from "@slipway/resources";
import { z } from "zod";

export const BEST_PROGRESS = "BestProgress";

export type Scores = Readonly<Record<string, number>>;

const scores = z.record(z.string(), z.number());

export function bestIn(conditions: readonly Condition[] = []): Scores | undefined {
  const message = conditions.find(({ type }) => type === BEST_PROGRESS)?.message;
  if (message === undefined) return undefined;
  try {
    return scores.parse(JSON.parse(message));
  } catch {
    return undefined;
  }
}

export function bestStatement(best: Scores): { status: "True"; reason: string; message: string } {
  return { status: "True", reason: "ProgressDeadlineRunning", message: JSON.stringify(best) };
}
