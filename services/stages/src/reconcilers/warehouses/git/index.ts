import { isDeepStrictEqual } from "node:util";
import type { DiscoveredCommits } from "@slipway/resources";
import { byBytes } from "../../../model/freight-identity.ts";
import { branchRef } from "../../../clients/git/refs.ts";
import { type Access, type Repository, withScratchRepository } from "../../../clients/git/repository.ts";
import type { GitSubscription } from "../subscriptions.ts";
import { selectTags } from "../tags.ts";
import { passesExpression } from "./expression.ts";
import { type Candidate, changedPaths, readCommits, readTags } from "./history.ts";
import { pathFilter } from "./paths.ts";

export interface DiscoveryOptions extends Access {
  /** What this same subscription last found. Undefined once the subscription has changed. */
  readonly before: DiscoveredCommits | undefined;
  readonly scratchDir: string;
}

/** What the server says without a fetch, and how to go on from there. */
interface RefListing {
  readonly observedRefs: NonNullable<DiscoveredCommits["observedRefs"]>;
  /** Fetches, then yields the candidates a page at a time, newest first. */
  readonly pages: () => AsyncIterable<readonly Candidate[]>;
}

const PAGE = 500;
/** These are stored in the Warehouse, whose size is limited. */
const MAX_OBSERVED_TAGS = 1000;
const MAX_TEXT = 500;

export function discoverCommits(
  subscription: GitSubscription,
  options: DiscoveryOptions,
): Promise<DiscoveredCommits> {
  const { repoURL, branch, commitSelectionStrategy } = subscription;
  const { before } = options;
  const followsBranch = commitSelectionStrategy === "NewestFromBranch";
  // Such a filter can change its mind while the repository stands still.
  const readsClock = /\bnow\s*\(/.test(subscription.expressionFilter ?? "");

  return withScratchRepository(subscription, options, async (repository) => {
    const { observedRefs, pages } = await (followsBranch ? listBranch : listTags)(repository, subscription);
    if (!readsClock && before?.repoURL === repoURL && isDeepStrictEqual(before.observedRefs, observedRefs))
      return before;

    const commits = (await firstMatches(repository, pages(), subscription)).map((found) => ({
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
      ...((observedRefs.tags?.length ?? 0) <= MAX_OBSERVED_TAGS && { observedRefs }),
    };
  });
}

async function listBranch(repository: Repository, { branch, since }: GitSubscription): Promise<RefListing> {
  const branchHead =
    branch === undefined ? (await repository.remoteDefault())?.head : await repository.remoteHead(branch);
  if (branchHead === undefined && branch !== undefined)
    throw new Error(`the repository has no branch ${JSON.stringify(branch)}`);

  async function* pages(): AsyncIterable<Candidate[]> {
    if (branchHead === undefined) return;
    await repository.fetch([`+${branch === undefined ? "HEAD" : branchRef(branch)}:refs/followed`]);
    // `--since` would take a date that it cannot read for the present.
    const oldest =
      since === undefined ? [] : [`--max-age=${Math.max(0, Math.ceil(Date.parse(since) / 1000))}`];
    for (let skip = 0; ; skip += PAGE) {
      const page = await readCommits(repository, [
        `--skip=${skip}`,
        `--max-count=${PAGE}`,
        ...oldest,
        "refs/followed",
      ]);
      yield page;
      if (page.length < PAGE) return;
    }
  }
  return { observedRefs: branchHead === undefined ? {} : { branchHead }, pages };
}

async function listTags(repository: Repository, subscription: GitSubscription): Promise<RefListing> {
  const ids = await repository.remoteTags();
  const names = selectTags([...ids.keys()], subscription);

  async function* pages(): AsyncIterable<Candidate[]> {
    if (names.length === 0) return;
    await repository.fetch(names.map((name) => `+refs/tags/${name}:refs/tags/${name}`));
    const byName = await readTags(repository);
    const tags = names.flatMap((name) => byName.get(name) ?? []);
    if (subscription.commitSelectionStrategy === "NewestTag") tags.sort((a, b) => b.date - a.date);
    for (let start = 0; start < tags.length; start += PAGE) yield tags.slice(start, start + PAGE);
  }
  const tags = names.toSorted(byBytes).map((name) => ({ name, id: ids.get(name) ?? "" }));
  return { observedRefs: { tags }, pages };
}

async function firstMatches(
  repository: Repository,
  pages: AsyncIterable<readonly Candidate[]>,
  subscription: GitSubscription,
): Promise<Candidate[]> {
  const { discoveryLimit, expressionFilter } = subscription;
  const counts = pathFilter(subscription);
  const matches: Candidate[] = [];
  for await (const page of pages) {
    const changes = counts && (await changedPaths(repository, page));
    for (const candidate of page) {
      if (counts && !changes?.get(candidate.id)?.some(counts)) continue;
      if (expressionFilter !== undefined && !passesExpression(expressionFilter, candidate, Date.now()))
        continue;
      if (matches.push(candidate) === discoveryLimit) return matches;
    }
  }
  return matches;
}

function shortened(text: string): string {
  return text.length > MAX_TEXT ? `${text.slice(0, MAX_TEXT).replace(/\p{Cs}$/u, "")}...` : text;
}
