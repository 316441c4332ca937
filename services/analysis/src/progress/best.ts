// The best pod counts that a Rollout or an Experiment has reached. Its progress deadline restarts only when it beats
// them. They are kept in a condition, because Argo Rollouts' CRDs would drop a status field of our own.
import { type Condition, findCondition } from "@slipway/resources";
import { z } from "zod";

export const BEST_PROGRESS = "BestProgress";

export type Scores = Readonly<Record<string, number>>;

const scores = z.record(z.string(), z.number());

export function bestIn(conditions: readonly Condition[] = []): Scores | undefined {
  const message = findCondition(conditions, BEST_PROGRESS)?.message;
  if (message === undefined) return undefined;
  try {
    return scores.parse(JSON.parse(message));
  } catch {
    return undefined;
  }
}

export function bestCondition(best: Scores): { status: "True"; reason: string; message: string } {
  return { status: "True", reason: "ProgressDeadlineRunning", message: JSON.stringify(best) };
}
