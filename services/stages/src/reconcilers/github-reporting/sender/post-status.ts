import type { Event } from "@slipway/kube";
import type { GitHub } from "../../../clients/github/client.ts";
import { HostUnavailable, isRejection } from "../../../clients/hosting/errors.ts";
import { webUrl } from "../addresses.ts";
import type { StatusReport } from "../state.ts";
import { alreadyHealthy, statusCreated } from "../events.ts";

const STATUSES = "/repos/{owner}/{repo}/deployments/{deployment_id}/statuses";

const STATES = {
  Running: "queued",
  Succeeded: "in_progress",
  Failed: "failure",
  Error: "failure",
  Healthy: "success",
  Degraded: "failure",
  Missing: "inactive",
  Deleting: "inactive",
} as const satisfies Record<StatusReport["change"], string>;

export interface PostContext {
  readonly github: GitHub;
  readonly name: string;
  /** The Application's page in Argo CD. */
  readonly link: string | undefined;
  readonly recordEvent: (event: Event) => void;
}

/** Safe to repeat: a status that is already the latest is not posted again. */
export async function postStatus(
  report: StatusReport,
  context: PostContext,
  isRetry: boolean,
): Promise<"done" | "notFound"> {
  const { github, link, recordEvent } = context;
  const { deployment, description } = report;
  const state = STATES[report.change];
  const latest = await github.request(`GET ${STATUSES}`, { ...deployment, per_page: 1 }).then(
    ({ data }) => data[0],
    (error: unknown) => {
      // The attempt before may have taken effect, and only the lookup can tell.
      if (isRetry && error instanceof HostUnavailable) throw error;
      return isRejection(error, 404) ? ("notFound" as const) : undefined;
    },
  );

  if (latest === "notFound") {
    if (state !== "inactive") return "notFound";
  } else if (latest?.state === "success" && state !== "inactive") {
    recordEvent(alreadyHealthy(report));
    return "done";
  } else if (latest?.state === state && (latest.description ?? "").trim() === description.trim()) {
    return "done";
  }

  const environmentUrl = webUrl(report.environmentUrl);
  await github.request(`POST ${STATUSES}`, {
    ...deployment,
    state,
    description,
    ...(link && { log_url: link }),
    ...(environmentUrl && { environment_url: environmentUrl }),
  });
  recordEvent(statusCreated(report, state));
  return "done";
}
