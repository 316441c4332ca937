import { isDeepStrictEqual } from "node:util";
import type { DiscoveredCommits } from "@slipway/resources";
import type { Offload } from "@slipway/workers/task";
import { type Access, withScratchRepository } from "../../../clients/git/repository.ts";
import type { GitSubscription } from "../subscriptions.ts";
import { listBranch } from "./branch.ts";
import type { Candidate, Search } from "./search.ts";
import { listTags } from "./remote-tags.ts";
import { FILTER_CANDIDATES } from "./tasks.ts";

export interface DiscoveryOptions extends Access {
  /** What this same subscription last found. Undefined once the subscription has changed. */
  readonly before: DiscoveredCommits | undefined;
  /** Differs for each generation of each Warehouse. */
  readonly revision: string;
  readonly scratchDir: string;
  readonly offload: Offload;
}

const MAX_TEXT = 500;

export function discoverCommits(
  subscription: GitSubscription,
  options: DiscoveryOptions,
): Promise<DiscoveredCommits> {
  const { repoURL, branch, commitSelectionStrategy } = subscription;
  const { before, revision, offload } = options;
  const followsBranch = commitSelectionStrategy === "NewestFromBranch";
  // Such a filter can change its mind while the repository stands still.
  const readsClock = /\bnow\s*\(/.test(subscription.expressionFilter ?? "");

  return withScratchRepository(subscription, options, async (repository) => {
    const search = { repository, subscription, offload };
    const { observedRefs, pages } = await (followsBranch
      ? listBranch(search)
      : listTags(search, `${revision} ${repoURL}`));
    if (
      observedRefs &&
      !readsClock &&
      before?.repoURL === repoURL &&
      isDeepStrictEqual(before.observedRefs, observedRefs)
    )
      return before;

    const commits = (await firstMatches(pages(), search)).map((found) => ({
      id: found.id,
      ...(found.tag ? { tag: found.tag.name } : branch !== undefined && { branch }),
      subject: shortened(found.subject),
      author: shortened(found.author),
      committer: shortened(found.committer),
      creatorDate: new Date(found.date).toISOString().replace(".000", ""),
    }));
    return {
      repoURL,
      commits,
      ...(observedRefs && { observedRefs }),
    };
  });
}

async function firstMatches(
  pages: AsyncIterable<readonly Candidate[]>,
  { subscription, offload }: Search,
): Promise<Candidate[]> {
  const { discoveryLimit, expressionFilter: source } = subscription;
  const matches: Candidate[] = [];
  for await (const candidates of pages) {
    const limit = discoveryLimit - matches.length;
    const passing =
      source === undefined
        ? candidates.slice(0, limit)
        : await offload(FILTER_CANDIDATES, { source, candidates, limit, now: Date.now() });
    if (matches.push(...passing) === discoveryLimit) break;
  }
  return matches;
}

function shortened(text: string): string {
  return text.length > MAX_TEXT ? `${text.slice(0, MAX_TEXT).replace(/\p{Cs}$/u, "")}...` : text;
}
