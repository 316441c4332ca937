import { z } from "zod";
import type { Access } from "../hosting/api.ts";
import {
  CHECKING,
  CONFLICTS,
  DRAFT,
  type Obstacle,
  refusalOf,
  type RefusalRule,
} from "../hosting/obstacle.ts";
import { MERGE_METHODS, type Provider, type PullRequest } from "../hosting/provider.ts";
import type { Repository } from "../hosting/repository.ts";
import { readPages, RestClient } from "../hosting/rest.ts";
import { azureApiUrl } from "./repository.ts";

const listOf = <T>(item: z.ZodType<T>): z.ZodType<T[]> =>
  z.object({ value: z.array(item) }).transform(({ value }) => value);

const commitRef = z.object({ commitId: z.string() }).optional();
const pullRequest = z.object({
  pullRequestId: z.number(),
  status: z.string(),
  creationDate: z.string(),
  sourceRefName: z.string(),
  targetRefName: z.string(),
  forkSource: z.object({}).nullish(),
  isDraft: z.boolean().optional(),
  mergeStatus: z.string().optional(),
  mergeFailureMessage: z.string().optional(),
  lastMergeSourceCommit: commitRef,
  lastMergeCommit: commitRef,
  labels: z.array(z.object({ name: z.string() })).nullish(),
});
type AzurePull = z.infer<typeof pullRequest>;

const ref = z.object({ name: z.string(), objectId: z.string() });
const commit = z.object({ comment: z.string().default(""), treeId: z.string() });
const comparison = z.object({ aheadCount: z.number().default(0), changes: z.array(z.unknown()).default([]) });

const VERSION = { "api-version": "7.1" };
const PAGE_SIZE = 100;

const REFUSALS: readonly RefusalRule[] = [
  { statuses: [400, 403], explanation: /merge (strategy|type)/i, kind: "permanent" },
  { statuses: [400, 403], explanation: /RejectedByPolicy/, kind: "blocked" },
  // The source has moved, and the pull request does not show it yet.
  { statuses: [409], kind: "permanent", mayBeLag: true },
];

export function connectToAzureDevOps(repository: Repository, access: Access): Provider {
  const api = new RestClient(
    { ...access, name: "Azure DevOps", baseUrl: azureApiUrl(repository), scheme: "Basic", query: VERSION },
    // A wrong token would otherwise get a sign-in page, and no 401.
    { "x-tfs-fedauthredirect": "Suppress" },
  );

  function toPullRequest(pull: AzurePull): PullRequest {
    const head = pull.lastMergeSourceCommit?.commitId ?? "";
    return {
      id: pull.pullRequestId,
      url: `${repository.origin}/${repository.path}/pullrequest/${pull.pullRequestId}`,
      state: pull.status === "completed" ? "merged" : pull.status === "abandoned" ? "closed" : "open",
      head,
      commit: pull.lastMergeCommit?.commitId ?? head,
      labels: pull.labels?.map(({ name }) => name) ?? [],
      createdAt: Date.parse(pull.creationDate),
    };
  }

  return {
    mergeMethods: MERGE_METHODS.azure,
    maxDescription: 4000,

    async tip(branch) {
      // The filter is a prefix.
      const refs = await api.get(listOf(ref), "refs", { filter: `heads/${branch}` });
      const id = refs.find(({ name }) => name === `refs/heads/${branch}`)?.objectId;
      if (id === undefined) return undefined;
      const { comment, treeId } = await api.get(commit, `commits/${encodeURIComponent(id)}`);
      return { commit: id, message: comment, tree: treeId };
    },

    async differs(source, target) {
      if (source.tree === target.tree) return false;
      const { aheadCount, changes } = await api.get(comparison, "diffs/commits", {
        baseVersion: target.commit,
        baseVersionType: "commit",
        targetVersion: source.commit,
        targetVersionType: "commit",
        diffCommonCommit: true,
        $top: 1,
      });
      return aheadCount > 0 && changes.length > 0;
    },

    async list(branches) {
      const [source, target] = [`refs/heads/${branches.source}`, `refs/heads/${branches.target}`];
      const pulls = await readPages(async (page) => {
        const items = await api.get(listOf(pullRequest), "pullrequests", {
          "searchCriteria.sourceRefName": source,
          "searchCriteria.targetRefName": target,
          "searchCriteria.status": "all",
          $top: PAGE_SIZE,
          $skip: (page - 1) * PAGE_SIZE,
        });
        return { items, hasMore: items.length >= PAGE_SIZE };
      });
      return pulls
        .filter((pull) => pull.sourceRefName === source && pull.targetRefName === target && !pull.forkSource)
        .map(toPullRequest)
        .sort((a, b) => b.id - a.id);
    },

    async create({ source, target }, proposal) {
      const fields = {
        sourceRefName: `refs/heads/${source}`,
        targetRefName: `refs/heads/${target}`,
        ...proposal,
      };
      return toPullRequest(await api.post(pullRequest, "pullrequests", fields));
    },

    async addLabels(id, labels) {
      for (const name of labels) await api.call("POST", `pullRequests/${id}/labels`, {}, { name });
    },

    async inspect(id) {
      const pull = await api.get(pullRequest, `pullrequests/${id}`);
      return { ...toPullRequest(pull), obstacle: obstacleOf(pull) };
    },

    merge({ id, head }, mergeStrategy) {
      const fields = {
        status: "completed",
        lastMergeSourceCommit: { commitId: head },
        ...(mergeStrategy && { completionOptions: { mergeStrategy } }),
      };
      return refusalOf(api.call("PATCH", `pullrequests/${id}`, {}, fields), REFUSALS);
    },
  };
}

/** Most branch policies do not show here, but only in the answer to a merge. */
function obstacleOf({ isDraft, mergeStatus, mergeFailureMessage }: AzurePull): Obstacle | undefined {
  if (isDraft) return DRAFT;
  switch (mergeStatus) {
    case "succeeded":
      return undefined;
    case "conflicts":
      return CONFLICTS;
    case "rejectedByPolicy":
      return { kind: "blocked", reason: mergeFailureMessage ?? "a policy rejects it" };
    case "failure":
      return { kind: "permanent", reason: mergeFailureMessage ?? "the host failed to merge it" };
    default:
      return CHECKING;
  }
}
