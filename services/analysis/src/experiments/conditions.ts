import {
  type Condition,
  type Experiment,
  type ExperimentStatus,
  isCompleted,
  replaceConditions,
  timestamp,
} from "@slipway/resources";
import { BEST_PROGRESS, bestCondition, type Scores } from "../progress/best.ts";

type UndatedCondition = Omit<Condition, "lastUpdateTime" | "lastTransitionTime">;

const INVALID_SPEC = "InvalidSpec";

export function endedAsInvalid({ phase, conditions = [] }: ExperimentStatus): boolean {
  return phase === "Error" && conditions.some(({ type }) => type === INVALID_SPEC);
}

export function invalidConditions(experiment: Experiment, message: string, now: number): Condition[] {
  return conditionsOf(
    experiment,
    [{ type: INVALID_SPEC, status: "True", reason: INVALID_SPEC, message }],
    now,
  );
}

/** `bests` has the best progress of each template that is short of pods. */
export function progressConditions(
  experiment: Experiment,
  phase: ExperimentStatus["phase"],
  bests: readonly Scores[],
  now: number,
): Condition[] {
  const best = Object.fromEntries(bests.flatMap((scores) => Object.entries(scores)));
  const bestProgress = bests.length > 0 ? [{ type: BEST_PROGRESS, ...bestCondition(best) }] : [];
  return conditionsOf(experiment, [progressing(experiment, phase), ...bestProgress], now);
}

function progressing({ metadata }: Experiment, phase: ExperimentStatus["phase"]): UndatedCondition {
  const type = "Progressing";
  const subject = `Experiment "${metadata.name}"`;
  if (isCompleted(phase)) {
    const outcome = phase === "Successful" ? "has successfully ran and completed" : `has ended as ${phase}`;
    return { type, status: "False", reason: "ExperimentCompleted", message: `${subject} ${outcome}.` };
  }
  const [reason, activity] =
    phase === "Running" ? ["NewReplicaSetAvailable", "running"] : ["ReplicaSetUpdated", "progressing"];
  return { type, status: "True", reason, message: `${subject} is ${activity}.` };
}

function conditionsOf({ status }: Experiment, wanted: readonly UndatedCondition[], now: number): Condition[] {
  const dated = wanted.map((condition) => ({ ...condition, lastUpdateTime: timestamp(now) }));
  return replaceConditions(status?.conditions, dated, now);
}
