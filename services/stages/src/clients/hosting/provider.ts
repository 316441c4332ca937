import type { Access } from "./api.ts";
import type { Obstacle } from "./obstacle.ts";
import type { Repository } from "./repository.ts";

export interface PullRequest {
  readonly id: number;
  readonly url: string;
  readonly state: "open" | "merged" | "closed";
  /** Bitbucket gives only the start of the id. */
  readonly head: string;
  /** What the merge put on the target branch. It means nothing before the merge. */
  readonly commit: string;
  readonly labels: readonly string[];
  readonly createdAt: number;
}

export interface InspectedPullRequest extends PullRequest {
  /** The host may still refuse a merge when this is undefined. */
  readonly obstacle: Obstacle | undefined;
}

export interface Branches {
  readonly source: string;
  readonly target: string;
}

export interface Tip {
  readonly commit: string;
  readonly message: string;
  /** Commits with equal trees have equal content. Not every host gives it. */
  readonly tree?: string;
}

export interface Proposal {
  readonly title: string;
  readonly description: string;
}

/** One repository's pull requests. Calls fail with `HostUnavailable` or `HostRejection`. */
export interface Provider {
  readonly mergeMethods: readonly string[];
  /** In UTF-16 code units, if the host takes less than most. */
  readonly maxDescription?: number;
  tip(branch: string): Promise<Tip | undefined>;
  /** Whether merging the source would change the target. */
  differs(source: Tip, target: Tip): Promise<boolean>;
  /** In any state, newest first, and none from a fork. It reads at most `MAX_PAGES`. */
  list(branches: Branches): Promise<PullRequest[]>;
  create(branches: Branches, proposal: Proposal): Promise<PullRequest>;
  /** Absent if the host has no labels. */
  addLabels?(id: number, labels: readonly string[]): Promise<void>;
  inspect(id: number): Promise<InspectedPullRequest>;
  /** Resolves with the host's refusal, if any. All but Bitbucket refuse if the head has moved since it was read. */
  merge(pull: PullRequest, method: string | undefined): Promise<Obstacle | undefined>;
}

export type Connect = (repository: Repository, access: Access) => Provider | Promise<Provider>;

/** In each host's own words. */
export const MERGE_METHODS = {
  github: ["merge", "squash", "rebase"],
  gitlab: ["merge", "squash"],
  gitea: ["merge", "squash", "rebase", "rebase-merge", "fast-forward-only"],
  azure: ["noFastForward", "squash", "rebase", "rebaseMerge"],
  bitbucket: [
    "merge_commit",
    "squash",
    "fast_forward",
    "squash_fast_forward",
    "rebase_fast_forward",
    "rebase_merge",
  ],
} as const;

/** A Project chooses the host, which could give pages for ever. */
export const MAX_PAGES = 10;
