import {
  type Condition,
  type Experiment,
  type ExperimentStatus,
  isCompleted,
  timestamp,
} from "@slipway/resources";
import { BEST_PROGRESS, bestStatement, type Scores } from "../progress/best.ts";

type Statement = Pick<Condition, "type" | "status" | "reason" | "message">;

const INVALID_SPEC = "InvalidSpec";

export function endedAsInvalid({ phase, conditions = [] }: ExperimentStatus): boolean {
  return phase === "Error" && conditions.some(({ type }) => type === INVALID_SPEC);
}

export function invalidSpec(experiment: Experiment, message: string, now: number): Condition {
  return dated({ type: INVALID_SPEC, status: "True", reason: INVALID_SPEC, message }, experiment, now);
}

export function progressing(
  experiment: Experiment,
  phase: ExperimentStatus["phase"],
  now: number,
): Condition {
  const type = "Progressing";
  const subject = `Experiment "${experiment.metadata.name}"`;
  if (isCompleted(phase)) {
    const outcome = phase === "Successful" ? "has successfully ran and completed" : `has ended as ${phase}`;
    return dated(
      { type, status: "False", reason: "ExperimentCompleted", message: `${subject} ${outcome}.` },
      experiment,
      now,
    );
  }
  const [reason, activity] =
    phase === "Running" ? ["NewReplicaSetAvailable", "running"] : ["ReplicaSetUpdated", "progressing"];
  return dated({ type, status: "True", reason, message: `${subject} is ${activity}.` }, experiment, now);
}

/** None while no template is short of pods. */
export function bestProgress(experiment: Experiment, bests: readonly Scores[], now: number): Condition[] {
  const best = Object.fromEntries(bests.flatMap((scores) => Object.entries(scores)));
  return bests.length === 0 ? [] : [dated({ type: BEST_PROGRESS, ...bestStatement(best) }, experiment, now)];
}

/** Keeps the stored times for as long as they hold. */
function dated(statement: Statement, { status }: Experiment, now: number): Condition {
  const stored = status?.conditions?.find(
    ({ type, status }) => type === statement.type && status === statement.status,
  );
  if (stored?.reason === statement.reason && stored.message === statement.message) return stored;
  return {
    ...statement,
    lastUpdateTime: timestamp(now),
    lastTransitionTime: stored?.lastTransitionTime ?? timestamp(now),
  };
}
