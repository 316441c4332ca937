import { type AnalysisRun, byAge, type Experiment, isCompleted, isDeleting } from "@slipway/resources";
import { hashOf } from "../sets/revision.ts";
import { revisionsOf, type Update } from "../update.ts";

const DEFAULT_LIMIT = 5;

/**
 * The past runs or Experiments to delete: those whose revision is gone, and finished ones beyond the history limits.
 */
export function expiredHistory<T extends AnalysisRun | Experiment>(update: Update, past: readonly T[]): T[] {
  const { successfulRunHistoryLimit = DEFAULT_LIMIT, unsuccessfulRunHistoryLimit = DEFAULT_LIMIT } =
    update.rollout.spec.analysis ?? {};
  const hashes = new Set(revisionsOf(update).map(({ hash }) => hash));
  const isStray = (object: T): boolean => hashOf(object) === "" || !hashes.has(hashOf(object));

  const present = past.filter((object) => !isDeleting(object)).toSorted((a, b) => byAge(b, a));
  const finished = present.filter((object) => !isStray(object) && isCompleted(object.status?.phase));
  return [
    ...present.filter(isStray),
    ...finished.filter(({ status }) => status?.phase === "Successful").slice(successfulRunHistoryLimit),
    ...finished.filter(({ status }) => status?.phase !== "Successful").slice(unsuccessfulRunHistoryLimit),
  ];
}
