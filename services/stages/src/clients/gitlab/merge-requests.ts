import { z } from "zod";
import type { Access } from "../hosting/api.ts";
import { undefinedIfMissing } from "../hosting/errors.ts";
import { CHECKING, type Obstacle, refusalOf, type RefusalRule } from "../hosting/obstacle.ts";
import { type InspectedPullRequest, MERGE_METHODS, type Provider, type Tip } from "../hosting/provider.ts";
import type { Repository } from "../hosting/repository.ts";
import { readPages, RestClient } from "../hosting/rest.ts";

const mergeRequest = z.object({
  iid: z.number(),
  web_url: z.string(),
  state: z.string(),
  sha: z.string().nullable(),
  merge_commit_sha: z.string().nullish(),
  squash_commit_sha: z.string().nullish(),
  labels: z.array(z.string()),
  created_at: z.string(),
  source_project_id: z.number().nullable(),
  target_project_id: z.number(),
  // Since GitLab 15.6.
  detailed_merge_status: z.string().optional(),
});
const branch = z.object({ commit: z.object({ id: z.string(), message: z.string() }) });
const comparison = z.object({ diffs: z.array(z.unknown()), compare_timeout: z.boolean().optional() });

const CHECKING_STATUSES = new Set(["unchecked", "checking", "preparing", "approvals_syncing"]);

/** Whatever can be waited for shows in the merge status, though sometimes late. */
const REFUSALS: readonly RefusalRule[] = [
  { statuses: [405, 406, 409, 422], kind: "permanent", mayBeLag: true },
];

export function connectToGitLab({ origin, path }: Repository, access: Access): Provider {
  const baseUrl = `${origin}/api/v4/projects/${encodeURIComponent(path)}`;
  const api = new RestClient({ ...access, name: "GitLab", baseUrl });

  async function hasDiff(source: Tip, target: Tip, straight: boolean): Promise<boolean> {
    const query = { from: target.commit, to: source.commit, straight };
    const { diffs, compare_timeout = false } = await api.get(comparison, "repository/compare", query);
    return diffs.length > 0 || compare_timeout;
  }

  return {
    mergeMethods: MERGE_METHODS.gitlab,

    async tip(name) {
      const found = await api
        .get(branch, `repository/branches/${encodeURIComponent(name)}`)
        .catch(undefinedIfMissing);
      return found && { commit: found.commit.id, message: found.commit.message };
    },

    differs: async (source, target) =>
      (await hasDiff(source, target, true)) && hasDiff(source, target, false),

    async list({ source, target }) {
      const query = { source_branch: source, target_branch: target, state: "all", per_page: 100 };
      const found = await readPages(async (page) => {
        const reply = await api.call("GET", "merge_requests", { ...query, page });
        return {
          items: api.read(z.array(mergeRequest), reply),
          hasMore: Number(reply.headers["x-next-page"]) > page,
        };
      });
      return found.filter((each) => each.source_project_id === each.target_project_id).map(toPullRequest);
    },

    async create({ source, target }, proposal) {
      const fields = { source_branch: source, target_branch: target, ...proposal };
      return toPullRequest(await api.post(mergeRequest, "merge_requests", fields));
    },

    async addLabels(id, labels) {
      await api.call("PUT", `merge_requests/${id}`, {}, { add_labels: labels.join(",") });
    },

    inspect: async (id) => toPullRequest(await api.get(mergeRequest, `merge_requests/${id}`)),

    merge({ id, head }, method) {
      const fields = { sha: head, ...(method === "squash" && { squash: true }) };
      return refusalOf(api.call("PUT", `merge_requests/${id}/merge`, {}, fields), REFUSALS);
    },
  };
}

function toPullRequest(request: z.infer<typeof mergeRequest>): InspectedPullRequest {
  const { state } = request;
  const head = request.sha ?? "";
  return {
    id: request.iid,
    url: request.web_url,
    state: state === "merged" || state === "closed" ? state : "open",
    head,
    // A fast-forward makes no merge commit.
    commit: request.merge_commit_sha ?? request.squash_commit_sha ?? head,
    labels: request.labels,
    createdAt: Date.parse(request.created_at),
    obstacle: obstacleOf(request),
  };
}

function obstacleOf({
  state,
  detailed_merge_status: status = "mergeable",
}: z.infer<typeof mergeRequest>): Obstacle | undefined {
  // It is locked while a merge is under way.
  if (state === "locked" || CHECKING_STATUSES.has(status)) return CHECKING;
  if (status === "mergeable") return undefined;
  const reason = `its merge status is ${status}`;
  // The source branch is gone, or has no commits.
  return status === "commits_status"
    ? { kind: "permanent", reason, mayBeLag: true }
    : { kind: "blocked", reason };
}
