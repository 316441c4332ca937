// The parts of a git discovery whose cost the repository or the subscription decides.
import { defineTask } from "@slipway/workers/task";
import type { GitSubscription } from "../subscriptions.ts";
import { selectTags } from "../tags.ts";
import { passesExpression } from "./expression.ts";
import type { Candidate } from "./search.ts";
import { pathFilter } from "./paths.ts";

const MAX_TAGS = 200_000;

/** From the output of `git ls-remote`, best first. Two lists of strings are much quicker to copy than one of objects. */
export const SELECT_REMOTE_TAGS = defineTask(
  "choosing among the repository's tags",
  ({ listing, subscription }: { listing: string; subscription: GitSubscription }) => {
    const ids = new Map<string, string>();
    for (const [, id = "", name = ""] of listing.matchAll(/^([\da-f]+)\trefs\/tags\/(.+)$/gm))
      if (ids.set(name, id).size > MAX_TAGS) throw new Error(`the repository has more than ${MAX_TAGS} tags`);
    const names = selectTags([...ids.keys()], subscription);
    return { names, ids: names.map((name) => ids.get(name) ?? "") };
  },
  { timeoutSeconds: 30 },
);

/** From the output of `git diff-tree`, the ids of the commits that change a path which counts. */
export const MATCH_PATHS = defineTask(
  "matching includePaths and excludePaths",
  ({ changes, subscription }: { changes: string; subscription: GitSubscription }) => {
    const counts = pathFilter(subscription);
    const matching = new Set<string>();
    let commit = "";
    // Each commit's id is followed by its changes, which are a description and a path.
    for (const [, path, id] of changes.matchAll(/:[^\0]*\0([^\0]*)\0|(\w+)\0/g)) {
      if (id !== undefined) commit = id;
      else if (path !== undefined && !matching.has(commit) && counts?.(path)) matching.add(commit);
    }
    return matching;
  },
  { timeoutSeconds: 30 },
);

/** The first `limit` candidates that pass. */
export const FILTER_CANDIDATES = defineTask(
  "evaluating expressionFilter",
  (input: { source: string; candidates: readonly Candidate[]; limit: number; now: number }) => {
    const { source, candidates, limit, now } = input;
    const passing: Candidate[] = [];
    for (const candidate of candidates)
      if (passing.length < limit && passesExpression(source, candidate, now)) passing.push(candidate);
    return passing;
  },
);
