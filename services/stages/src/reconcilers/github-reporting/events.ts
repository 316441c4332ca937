// Reasons and sources are argocd-commenter's, so that alerts on them keep working.
import type { Event } from "@slipway/kube";
import { DEPLOYMENT_URL } from "@slipway/resources";
import type { RepositoryName } from "./addresses.ts";
import { GRANTS_VARIABLE, type Host } from "./config.ts";
import { asHealth, asPhase, type CommentReport, type Report, type StatusReport } from "./state.ts";

export function statusCreated(report: StatusReport, state: string): Event {
  const message = `posted ${state} to ${deploymentOf(report)} for ${report.change}`;
  return about(report, "Normal", "CreatedDeploymentStatus", message);
}

export function alreadyHealthy(report: StatusReport): Event {
  const message = `${deploymentOf(report)} has already succeeded, so ${report.change} is not posted`;
  return about(report, "Normal", "DeploymentAlreadyHealthy", message);
}

export function notFound(report: StatusReport): Event {
  return about(report, "Normal", "DeploymentNotFound", `${deploymentOf(report)} does not exist yet`);
}

export function neverFound(report: StatusReport): Event {
  const message = `${deploymentOf(report)} does not exist, and no sync is recent enough to wait for it`;
  return about(report, "Warning", "DeploymentNotFoundRetryTimeout", message);
}

export function commentCreated(report: CommentReport, place: string): Event {
  return about(report, "Normal", "CreatedComment", `commented on ${place} for ${report.change}`);
}

export function healthyRevisionUpdated(report: CommentReport): Event {
  const message = `the last healthy revision is ${report.healthyRevision}`;
  return about(report, "Normal", "UpdatedLastHealthyRevision", message);
}

export function failed(report: Report, cause: string): Event {
  const reason = report.kind === "status" ? "CreateDeploymentStatusError" : "CreateCommentError";
  return about(report, "Warning", reason, `cannot post the ${report.kind} for ${report.change}: ${cause}`);
}

/** The URL is not quoted, since it may hold a password. */
export function invalidUrl({ apiUrl }: Host): Event {
  return {
    type: "Warning",
    reason: "InvalidDeploymentURL",
    message: `${DEPLOYMENT_URL} is not of the form ${apiUrl}/repos/OWNER/REPO/deployments/ID`,
    source: "application-health-deployment",
  };
}

export function deploymentNotAllowed(repository: RepositoryName): Event {
  return {
    type: "Warning",
    reason: "DeploymentNotAllowed",
    message: `${DEPLOYMENT_URL} is ignored: ${notAllowed(repository)}`,
    source: "application-health-deployment",
  };
}

export function notAllowed({ owner, repo }: RepositoryName): string {
  return `${owner}/${repo} is not among the Application's sources, and the stages service's ${GRANTS_VARIABLE} does not allow it`;
}

function about({ kind, change }: Report, type: Event["type"], reason: string, message: string): Event {
  const cause = asPhase(change) ? "phase" : asHealth(change) ? "health" : "deletion";
  return { type, reason, message, source: `application-${cause}-${kind === "status" ? "deployment" : kind}` };
}

function deploymentOf({ deployment: { owner, repo, deployment_id } }: StatusReport): string {
  return `deployment ${deployment_id} of ${owner}/${repo}`;
}
