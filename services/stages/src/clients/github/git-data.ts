import type { Access } from "../hosting/api.ts";
import { isRejection } from "../hosting/errors.ts";
import { allowingForLag } from "../hosting/lag.ts";
import type { Repository } from "../hosting/repository.ts";
import { githubClient } from "./client.ts";
import { onGitHub } from "./repository.ts";

export interface Attribution {
  readonly name: string;
  readonly email: string;
  readonly date: string;
}

/** GitHub signs it only if it names no author and no committer. */
export interface NewCommit {
  readonly message: string;
  readonly tree: string;
  readonly parents: string[];
  readonly author?: Attribution;
  readonly committer?: Attribution;
}

/** One repository's commits and branches. Calls fail with `HostUnavailable` or `HostRejection`. */
export interface GitData {
  /** Resolves with its id. */
  createCommit(commit: NewCommit): Promise<string>;
  createBranch(branch: string, commit: string): Promise<void>;
  moveBranch(branch: string, commit: string, force: boolean): Promise<void>;
}

export async function connectToGitData(repository: Repository, access: Access): Promise<GitData> {
  const { baseUrl, ...here } = onGitHub(repository);
  const github = await githubClient(baseUrl, access);
  const onNewObjects = <T>(call: () => Promise<T>): Promise<T> =>
    allowingForLag(call, isUnknownObject, access.signal);

  return {
    async createCommit(commit) {
      const fields = { ...here, ...commit };
      return (await onNewObjects(() => github.request("POST /repos/{owner}/{repo}/git/commits", fields))).data
        .sha;
    },

    async createBranch(branch, sha) {
      const fields = { ...here, ref: `refs/heads/${branch}`, sha };
      await onNewObjects(() => github.request("POST /repos/{owner}/{repo}/git/refs", fields));
    },

    async moveBranch(branch, sha, force) {
      const fields = { ...here, ref: `heads/${branch}`, sha, force };
      await onNewObjects(() => github.request("PATCH /repos/{owner}/{repo}/git/refs/{ref}", fields));
    },
  };
}

function isUnknownObject(error: unknown): boolean {
  return isRejection(error, 422) && /(SHA|Object) does not exist/i.test(error.explanation);
}
