import type { HttpReply } from "@slipway/http";
import { z } from "zod";
import { type Access, callApi, type HostApi } from "../hosting/api.ts";
import { undefinedIfMissing } from "../hosting/errors.ts";
import type { Repository } from "../hosting/repository.ts";
import { type InspectedPullRequest, MAX_PAGES, type Provider, type Tip } from "../hosting/provider.ts";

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

const CHECKING = new Set(["unchecked", "checking", "preparing", "approvals_syncing"]);

export function connectToGitLab({ origin, path }: Repository, access: Access): Provider {
  const api: HostApi = { ...access, name: "GitLab", baseUrl: `${origin}/api/v4` };
  const project = `${api.baseUrl}/projects/${encodeURIComponent(path)}`;
  const headers = { accept: "application/json", "content-type": "application/json" };

  const get = (route: string, query: Record<string, string> = {}): Promise<HttpReply> =>
    callApi(api, {
      method: "GET",
      url: `${project}/${route}?${String(new URLSearchParams(query))}`,
      headers,
    });
  const write = (method: string, route: string, body: object): Promise<HttpReply> =>
    callApi(api, { method, url: `${project}/${route}`, headers, body: JSON.stringify(body) });

  async function hasDiff(source: Tip, target: Tip, straight: boolean): Promise<boolean> {
    const query = { from: target.commit, to: source.commit, straight: String(straight) };
    const { diffs, compare_timeout = false } = read(comparison, await get("repository/compare", query));
    return diffs.length > 0 || compare_timeout;
  }

  return {
    mergeMethods: ["merge", "squash"],

    async tip(name) {
      const reply = await get(`repository/branches/${encodeURIComponent(name)}`).catch(undefinedIfMissing);
      if (reply === undefined) return undefined;
      const { id, message } = read(branch, reply).commit;
      return { commit: id, message };
    },

    differs: async (source, target) =>
      (await hasDiff(source, target, true)) && hasDiff(source, target, false),

    async list({ source, target }) {
      const query = { source_branch: source, target_branch: target, state: "all", per_page: "100" };
      const found: z.infer<typeof mergeRequest>[] = [];
      for (let page = 1; page > 0 && page <= MAX_PAGES;) {
        const reply = await get("merge_requests", { ...query, page: String(page) });
        found.push(...read(z.array(mergeRequest), reply));
        const next = Number(reply.headers["x-next-page"]);
        page = next > page ? next : 0;
      }
      return found.filter((each) => each.source_project_id === each.target_project_id).map(toPullRequest);
    },

    async create({ source, target }, proposal) {
      const fields = { source_branch: source, target_branch: target, ...proposal };
      return toPullRequest(read(mergeRequest, await write("POST", "merge_requests", fields)));
    },

    async addLabels(id, labels) {
      await write("PUT", `merge_requests/${id}`, { add_labels: labels.join(",") });
    },

    inspect: async (id) => toPullRequest(read(mergeRequest, await get(`merge_requests/${id}`))),

    async merge({ id, head }, method) {
      await write("PUT", `merge_requests/${id}/merge`, {
        sha: head,
        ...(method === "squash" && { squash: true }),
      });
    },
  };
}

function read<T>(schema: z.ZodType<T>, { body }: HttpReply): T {
  try {
    return schema.parse(JSON.parse(body));
  } catch (cause) {
    throw new Error("the reply is not one of GitLab's API", { cause });
  }
}

function toPullRequest(request: z.infer<typeof mergeRequest>): InspectedPullRequest {
  const { state, detailed_merge_status: status = "mergeable" } = request;
  // It is locked while a merge is under way.
  const checking = state === "locked" || CHECKING.has(status);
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
    checking,
    blockedReason: checking || status === "mergeable" ? undefined : `its merge status is ${status}`,
  };
}
