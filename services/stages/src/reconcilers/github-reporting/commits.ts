import { posix } from "node:path";
import { type Application, revisionsIn, sourcesOf } from "@slipway/resources";
import { repositoryOn, revisionName } from "./addresses.ts";
import type { Host } from "./config.ts";
import type { Commit } from "./state.ts";

const GENERATE_PATHS = "argocd.argoproj.io/manifest-generate-paths";

export const isCommitId = (revision: string): boolean => /^[0-9a-f]{7,64}$/.test(revision);

/** One for each source. A sync may ask for a branch, or for nothing, and then only its result names the commit. */
export function syncedRevisions({ status }: Application): string[] {
  const asked = revisionsIn(status?.operationState?.operation.sync);
  const reached = revisionsIn(status?.operationState?.syncResult);
  return Array.from({ length: Math.max(asked.length, reached.length) }, (_, index) => {
    const revision = asked[index] ?? "";
    return isCommitId(revision) ? revision : reached[index] || revision;
  });
}

/** The synced commits that are on the host, each with the paths that matter to the Application. */
export function syncedCommits(application: Application, host: Host): Commit[] {
  const revisions = syncedRevisions(application);
  const entries = (application.metadata.annotations?.[GENERATE_PATHS] ?? "").split(";");
  const generated = entries.map((entry) => entry.trim()).filter((entry) => entry !== "");

  const commits = new Map<string, Commit>();
  for (const [index, { repoURL, path = "", chart }] of sourcesOf(application).entries()) {
    const repository = repositoryOn(repoURL, host);
    const revision = revisionName.safeParse(revisions[index]).data;
    if (chart || repository === undefined || revision === undefined) continue;
    const key = `${repository.owner}/${repository.repo}@${revision}`.toLowerCase();
    const own = [".", ...generated].map((entry) => posix.resolve("/", path, entry));
    const paths = [...new Set([...(commits.get(key)?.paths ?? []), ...own])];
    commits.set(key, { ...repository, revision, paths });
  }
  return [...commits.values()];
}

export function isUnder(file: string, paths: readonly string[]): boolean {
  return paths.some((path) => path === "/" || `/${file}/`.startsWith(`${path}/`));
}
