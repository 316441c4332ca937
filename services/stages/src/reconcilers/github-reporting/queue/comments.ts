import { isDeepStrictEqual } from "node:util";
import { type Application, isDeleting } from "@slipway/resources";
import { syncedRevisions } from "../commits.ts";
import type { CommentReport, ReportingState, ResourceError } from "../state.ts";
import { cut } from "../markdown.ts";
import { healthErrors, type SyncProgress, syncErrors } from "../sync.ts";

/** Far below GitHub's 65,536 for a comment, because many reports may have to wait in one annotation. */
const MAX_LIST = 12_000;
const MAX_FIELD = 2000;
const LINE_OVERHEAD = 50;

type Change = CommentReport["change"];
type CommentEntry = Pick<ReportingState, "commentedHealth" | "healthyRevisions">;

export interface CommentPlan {
  readonly entry: CommentEntry;
  readonly changes: readonly Change[];
}

export function planComments(before: CommentEntry, progress: SyncProgress): CommentPlan {
  const { application, isNewPhase, phase, health } = progress;
  const { healthyRevisions } = before;
  const commentedHealth = isNewPhase ? undefined : before.commentedHealth;
  const entry = { commentedHealth, healthyRevisions };
  if (isDeleting(application)) return { entry, changes: [] };

  const changes = phase && isNewPhase ? [phase] : [];
  const revisions = syncedRevisions(application);
  const wasHealthy = isDeepStrictEqual(revisions, healthyRevisions);
  if (!health || health === commentedHealth || wasHealthy || revisions.length === 0)
    return { entry, changes };
  return {
    entry: { commentedHealth: health, healthyRevisions: health === "Healthy" ? revisions : healthyRevisions },
    changes: [...changes, health],
  };
}

export function describeComment(
  change: Change,
  application: Application,
): Pick<CommentReport, "problems" | "omitted" | "healthyRevision"> {
  let room = MAX_LIST;
  const all = errorsBehind(change, application);
  const problems = all
    .map((each) => ({
      ...each,
      resource: cut(each.resource, MAX_FIELD),
      message: cut(each.message, MAX_FIELD),
    }))
    .filter(({ resource, message }) => (room -= resource.length + message.length + LINE_OVERHEAD) >= 0);
  return {
    problems,
    omitted: all.length - problems.length,
    healthyRevision: change === "Healthy" ? syncedRevisions(application)[0] : undefined,
  };
}

function errorsBehind(change: Change, application: Application): ResourceError[] {
  if (change === "Degraded") return healthErrors(application);
  const hasFailed = change === "Failed" || change === "Error";
  return hasFailed ? syncErrors(application, "PruneSkipped") : [];
}
