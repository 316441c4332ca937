import type { Access } from "./api.ts";
import type { Repository } from "./repository.ts";

export interface PullRequest {
  readonly id: number;
  readonly url: string;
  readonly state: "open" | "merged" | "closed";
  readonly head: string;
  /** What the merge put on the target branch. It means nothing before the merge. */
  readonly commit: string;
  readonly labels: readonly string[];
  readonly createdAt: number;
}

export interface InspectedPullRequest extends PullRequest {
  /** The host has yet to work out whether it can be merged. */
  readonly checking: boolean;
  /** Why it cannot be merged. The host may still reject a merge when this is undefined. */
  readonly blockedReason: string | undefined;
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

/** One repository's pull requests. Calls fail with `HostUnavailable` or `HostRejection`, and are never repeated here. */
export interface Provider {
  readonly mergeMethods: readonly MergeMethod[];
  tip(branch: string): Promise<Tip | undefined>;
  /** Whether merging the source would change the target. */
  differs(source: Tip, target: Tip): Promise<boolean>;
  /** In any state, newest first, and none from a fork. It reads at most `MAX_PAGES`. */
  list(branches: Branches): Promise<PullRequest[]>;
  create(branches: Branches, proposal: Proposal): Promise<PullRequest>;
  addLabels(id: number, labels: readonly string[]): Promise<void>;
  inspect(id: number): Promise<InspectedPullRequest>;
  /** The host rejects it if the head has moved since it was read. */
  merge(pull: PullRequest, method: MergeMethod): Promise<void>;
}

export type Connect = (repository: Repository, access: Access) => Provider | Promise<Provider>;

export const MERGE_METHODS = ["merge", "squash", "rebase"] as const;
export type MergeMethod = (typeof MERGE_METHODS)[number];

/** A Project chooses the host, which could give pages for ever. */
export const MAX_PAGES = 10;
