// One credential serves the whole cluster, so each Application is kept to its own repositories.
import { type Application, keyOf, sourcesOf } from "@slipway/resources";
import { type RepositoryName, repositoryOn } from "./addresses.ts";
import type { ReportingConfig } from "./config.ts";
import type { Report } from "./state.ts";

export type Permissions = Pick<ReportingConfig, "host" | "grants">;

/** "pending" is a source in the spec that Argo CD has not accepted, and may never. */
export function permissionFor(
  application: Application,
  repository: RepositoryName,
  { host, grants }: Permissions,
): "allowed" | "pending" | "denied" {
  const name = fullName(repository);
  const isAmong = (sources: readonly { readonly repoURL?: string }[]): boolean =>
    sources.some(({ repoURL = "" }) => fullName(repositoryOn(repoURL, host)) === name);
  if (grants.some((grant) => grant.application(keyOf(application.metadata)) && grant.repository(name)))
    return "allowed";

  // Anybody can write any source. Argo CD compares with one only if the Application's AppProject permits it.
  const { status } = application;
  const compared = status?.sync?.comparedTo;
  const isNamed = isAmong(sourcesOf(application));
  // An Application that its AppProject has refused from the start has no comparison, and its sync status is Unknown.
  const isAccepted = compared
    ? isAmong(sourcesOf({ spec: compared }))
    : isNamed && status !== undefined && status.sync?.status !== "Unknown";
  if (isAccepted) return "allowed";
  return isNamed ? "pending" : "denied";
}

/** A repository in the report to which the Application may not report, if there is one. */
export function forbiddenIn(
  report: Report,
  application: Application,
  permissions: Permissions,
): RepositoryName | undefined {
  const repositories = report.kind === "status" ? [report.deployment] : report.commits;
  return repositories.find((each) => permissionFor(application, each, permissions) !== "allowed");
}

/** GitHub ignores case. */
function fullName(repository: RepositoryName | undefined): string {
  return repository ? `${repository.owner}/${repository.repo}`.toLowerCase() : "";
}
