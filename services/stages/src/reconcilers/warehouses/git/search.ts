import type { DiscoveredCommits } from "@slipway/resources";
import type { Offload } from "@slipway/workers/task";
import type { Repository } from "../../../clients/git/repository.ts";
import type { GitSubscription } from "../subscriptions.ts";

/** A commit, or a tag with its commit. */
export interface Candidate {
  readonly id: string;
  readonly firstParent: string | undefined;
  /** The commit's, or an annotated tag's own. In milliseconds. */
  readonly date: number;
  readonly author: string;
  readonly committer: string;
  readonly subject: string;
  readonly tag?: { readonly name: string; readonly tagger: string; readonly annotation: string };
}

/** One discovery of one subscription. */
export interface Search {
  readonly repository: Repository;
  readonly subscription: GitSubscription;
  readonly offload: Offload;
}

/** What the server says without a fetch, and how to go on from there. */
export interface RefListing {
  /** Undefined if there are too many to store. */
  readonly observedRefs: DiscoveredCommits["observedRefs"];
  /** Fetches, then yields the candidates that pass the path filters, a page at a time, newest first. */
  readonly pages: () => AsyncIterable<readonly Candidate[]>;
}
