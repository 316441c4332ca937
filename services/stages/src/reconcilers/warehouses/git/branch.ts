import { branchRef } from "../../../clients/git/refs.ts";
import { filtersPaths, pagesOf, pathTest, readCommits } from "./history.ts";
import type { Candidate, RefListing, Search } from "./search.ts";

export async function listBranch(search: Search): Promise<RefListing> {
  const { repository, subscription } = search;
  const { branch, since, discoveryLimit, expressionFilter } = subscription;
  const branchHead =
    branch === undefined ? (await repository.remoteDefault())?.head : await repository.remoteHead(branch);
  if (branchHead === undefined && branch !== undefined)
    throw new Error(`the repository has no branch ${JSON.stringify(branch)}`);

  async function* pages(): AsyncIterable<Candidate[]> {
    if (branchHead === undefined) return;
    // With a filter, the commits that pass can be anywhere in the history.
    const limit = filtersPaths(subscription) || expressionFilter !== undefined ? undefined : discoveryLimit;
    await repository.fetch([`+${branch === undefined ? "HEAD" : branchRef(branch)}:refs/followed`], {
      depth: limit,
    });
    // `--since` would take a date that it cannot read for the present.
    const oldest =
      since === undefined ? [] : [`--max-age=${Math.max(0, Math.ceil(Date.parse(since) / 1000))}`];
    const ids = await repository.git([
      "rev-list",
      // A commit of a merged branch was never this branch's head, and may lack what was released before it.
      "--first-parent",
      `--max-count=${limit ?? -1}`,
      ...oldest,
      "refs/followed",
      "--",
    ]);
    for (const page of pagesOf(ids.split("\n").slice(0, -1))) {
      const commits = await readCommits(repository, page);
      yield commits.filter(await pathTest(search, commits));
    }
  }
  return { observedRefs: branchHead === undefined ? {} : { branchHead }, pages };
}
