import { hash } from "node:crypto";
import { z } from "zod";
import type { Access } from "../hosting/api.ts";
import { undefinedIfMissing } from "../hosting/errors.ts";
import { DRAFT, type Obstacle, refusalOf, type RefusalRule } from "../hosting/obstacle.ts";
import { MERGE_METHODS, type Provider, type PullRequest } from "../hosting/provider.ts";
import type { Repository } from "../hosting/repository.ts";
import { readPages, RestClient } from "../hosting/rest.ts";

const labelList = z.array(z.object({ name: z.string() }));
/** `label` is the branch's name. Unlike `ref`, it stays so once the branch is deleted. */
const side = z.object({ label: z.string(), sha: z.string(), repo_id: z.number() });
const pullRequest = z.object({
  number: z.number(),
  html_url: z.string(),
  state: z.string(),
  draft: z.boolean().optional(),
  mergeable: z.boolean(),
  merged: z.boolean(),
  merge_commit_sha: z.string().nullish(),
  merge_base: z.string(),
  labels: labelList.nullable(),
  created_at: z.string(),
  head: side,
  base: side,
});
type GiteaPull = z.infer<typeof pullRequest>;

const branch = z.object({ commit: z.object({ id: z.string(), message: z.string() }) });
const commitId = z.object({ sha: z.string() });
const comparison = z.object({ commits: z.array(commitId.extend({ parents: z.array(commitId) })) });
const tree = z.object({
  tree: z.array(z.object({ path: z.string(), mode: z.string(), sha: z.string() })).nullable(),
  truncated: z.boolean(),
});

/** Gitea cannot list by source branch, and a page is slow. A pull request to adopt was closed only lately. */
const CLOSED_PAGES = 2;

const UNMERGEABLE: Obstacle = {
  kind: "blocked",
  reason: "it has conflicts, or the host has not finished checking for them",
  mayBeLag: true,
};

const REFUSALS: readonly RefusalRule[] = [
  { statuses: [409], explanation: /push out of date/i, kind: "busy" },
  {
    statuses: [405, 409],
    explanation: /try again later|head out of date/i,
    kind: "permanent",
    mayBeLag: true,
  },
  {
    statuses: [405],
    explanation: /approvals|status checks|requested changes|review requests|is behind|work in progress/i,
    kind: "blocked",
  },
  // Only a conflict comes without a message.
  { statuses: [409], explanation: /^$/, kind: "blocked" },
];

/** Forgejo has the same API. */
export function connectToGitea({ origin, path }: Repository, access: Access): Provider {
  // What comes before OWNER/NAME is the path that Gitea is installed under.
  const baseUrl = `${origin}/${path.replace(/[^/]+\/[^/]+$/, "api/v1/repos/$&")}`;
  // With a user name, both a token and an account's password are accepted.
  const api = new RestClient({ ...access, name: "Gitea", baseUrl, scheme: "Basic" });

  /** The API gives a commit's id in place of its tree's, so the tree's entries are hashed. */
  async function contentOf(commit: string): Promise<string> {
    const { tree: entries, truncated } = await api.get(tree, `git/trees/${commit}`);
    return truncated ? commit : hash("sha256", JSON.stringify(entries));
  }

  function listPulls(query: Record<string, string>, maxPages?: number): Promise<GiteaPull[]> {
    return readPages(async (page) => {
      const reply = await api.call("GET", "pulls", { ...query, limit: 50, page });
      const hasMore = String(reply.headers.link).includes('rel="next"');
      return { items: api.read(z.array(pullRequest), reply), hasMore };
    }, maxPages);
  }

  return {
    mergeMethods: MERGE_METHODS.gitea,

    async tip(name) {
      const found = await api.get(branch, `branches/${encodeURIComponent(name)}`).catch(undefinedIfMissing);
      return found && { commit: found.commit.id, message: found.commit.message };
    },

    async differs(source, target) {
      const content = await contentOf(source.commit);
      if (content === (await contentOf(target.commit))) return false;
      const range = `compare/${target.commit}...${source.commit}`;
      const { commits } = await api.get(comparison, range, { files: false, verification: false });
      if (commits.length === 0) return false;

      // Commits that undo each other leave the source as it was where it branched off.
      const ahead = new Set(commits.map(({ sha }) => sha));
      const parents = commits.flatMap((commit) => commit.parents.map(({ sha }) => sha));
      const [base, ...others] = new Set(parents.filter((sha) => !ahead.has(sha)));
      return base === undefined || others.length > 0 || content !== (await contentOf(base));
    },

    async list({ source, target }) {
      const open = await listPulls({ base_branch: target, state: "open" });
      const closed = await listPulls(
        { base_branch: target, state: "closed", sort: "recentupdate" },
        CLOSED_PAGES,
      );
      return [...open, ...closed]
        .filter(
          ({ head, base }) => head.label === source && base.label === target && head.repo_id === base.repo_id,
        )
        .map(toPullRequest)
        .sort((a, b) => b.id - a.id);
    },

    create: async ({ source, target }, { title, description }) =>
      toPullRequest(
        await api.post(pullRequest, "pulls", { head: source, base: target, title, body: description }),
      ),

    async addLabels(id, labels) {
      const add = (): Promise<{ name: string }[]> => api.post(labelList, `issues/${id}/labels`, { labels });
      // Gitea ignores a label that the repository lacks, where the other hosts create it.
      const added = new Set((await add()).map(({ name }) => name));
      const unknown = labels.filter((name) => !added.has(name));
      for (const name of unknown) await api.call("POST", "labels", {}, { name, color: "#ededed" });
      if (unknown.length > 0) await add();
    },

    async inspect(id) {
      const pull = await api.get(pullRequest, `pulls/${id}`);
      const obstacle = pull.draft ? DRAFT : pull.mergeable ? undefined : UNMERGEABLE;
      return { ...toPullRequest(pull), obstacle };
    },

    async merge({ id, head }, method = "merge") {
      if (method === "fast-forward-only") {
        // Gitea would answer 500, which is taken for an outage.
        const { merge_base, base } = await api.get(pullRequest, `pulls/${id}`);
        if (merge_base !== base.sha) return { kind: "blocked", reason: `it is behind ${base.label}` };
      }
      const fields = { Do: method, head_commit_id: head };
      return refusalOf(api.call("POST", `pulls/${id}/merge`, {}, fields), REFUSALS);
    },
  };
}

function toPullRequest(pull: GiteaPull): PullRequest {
  return {
    id: pull.number,
    url: pull.html_url,
    state: pull.merged ? "merged" : pull.state === "open" ? "open" : "closed",
    head: pull.head.sha,
    commit: pull.merge_commit_sha ?? pull.head.sha,
    labels: pull.labels?.map(({ name }) => name) ?? [],
    createdAt: Date.parse(pull.created_at),
  };
}
