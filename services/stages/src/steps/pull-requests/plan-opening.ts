import { withoutTrailer } from "../../clients/git/trailer.ts";
import type { Proposal, PullRequest } from "../../clients/hosting/provider.ts";

export interface Observed {
  /** Those between the two branches, newest first. */
  readonly pulls: readonly PullRequest[];
  /** Undefined when the source branch is gone, as it often is after a merge. */
  readonly head: string | undefined;
  readonly differs: boolean;
  readonly promotionCreatedAt: number;
}

/** The pull request that already does what a new one would. */
export function adoptable({ pulls, head, differs, promotionCreatedAt }: Observed): PullRequest | undefined {
  const merged = pulls.filter(({ state }) => state === "merged");
  return (
    // An open one follows its branch, though the host may be slow to show the new head.
    pulls.find(({ state }) => state === "open") ??
    merged.find((pull) => pull.head !== "" && head?.startsWith(pull.head)) ??
    // This Promotion's own pull request, merged while the Promotion was restarting.
    merged.find(({ createdAt }) => !differs && createdAt >= promotionCreatedAt)
  );
}

/** The lowest of the hosts' limits. */
const MAX_TITLE = 255;
const MAX_DESCRIPTION = 65_536;

export function proposalFor(
  { title, description }: { readonly title?: string | undefined; readonly description?: string | undefined },
  commitMessage: string,
  sourceBranch: string,
  maxDescription = MAX_DESCRIPTION,
): Proposal {
  const lines = withoutTrailer(commitMessage).trim().split(/\r?\n/);
  const chosen = title?.trim() || lines.shift() || sourceBranch;
  // GitLab runs a line such as `/merge` as a command, and a commit message can quote anybody's text.
  const quoted = lines.join("\n").trim().replace(/^\//gm, "\\/");
  return { title: clip(chosen, MAX_TITLE), description: clipUnits(description || quoted, maxDescription) };
}

/** Counts UTF-16 code units, and cuts no character in half. */
function clipUnits(text: string, limit: number): string {
  return text.length > limit ? `${text.slice(0, limit - 1).replace(/\p{Surrogate}$/u, "")}…` : text;
}

function clip(text: string, limit: number): string {
  const characters = Array.from(text);
  return characters.length > limit ? `${characters.slice(0, limit - 1).join("")}…` : text;
}
