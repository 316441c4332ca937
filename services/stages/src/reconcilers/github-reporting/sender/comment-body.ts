import { isCommitId } from "../commits.ts";
import type { CommentReport } from "../state.ts";
import { code, escaped, linked } from "../markdown.ts";

const HEADLINES: Record<CommentReport["change"], (application: string, revision: string) => string> = {
  Running: (application, revision) => `:warning: Syncing ${application} to ${revision}`,
  Succeeded: (application, revision) => `:white_check_mark: Synced ${application} to ${revision}`,
  Failed: (application, revision) => `## :x: Failed to sync ${application} to ${revision}`,
  Error: (application, revision) => `## :x: Sync error ${application} at ${revision}`,
  Healthy: (application, revision) => `:white_check_mark: Healthy ${application} at ${revision}`,
  Degraded: (application, revision) => `## :x: Degraded ${application} at ${revision}:`,
};

export interface Subject {
  readonly name: string;
  /** The Application's page in Argo CD. */
  readonly link: string | undefined;
}

export function commentBody(report: CommentReport, revision: string, { name, link }: Subject): string {
  const { change, problems, omitted } = report;
  return [
    HEADLINES[change](linked(name, link), isCommitId(revision) ? revision : escaped(revision)),
    ...problems.map(
      ({ status, resource, message }) => `- ${escaped(status)} ${code(resource)}: ${escaped(message)}`,
    ),
    ...(omitted > 0 ? [`- and ${omitted} more`] : []),
  ].join("\n");
}
