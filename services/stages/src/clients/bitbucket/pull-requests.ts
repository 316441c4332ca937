import { z } from "zod";
import { type Access, usernameOf } from "../hosting/api.ts";
import { undefinedIfMissing } from "../hosting/errors.ts";
import { allowingForLag } from "../hosting/lag.ts";
import { DRAFT, type Obstacle, refusalOf, type RefusalRule } from "../hosting/obstacle.ts";
import { MERGE_METHODS, type Provider, type PullRequest, type Tip } from "../hosting/provider.ts";
import type { Repository } from "../hosting/repository.ts";
import { readPages, RestClient } from "../hosting/rest.ts";
import { bitbucketApiUrl } from "./repository.ts";

const commit = z.object({ hash: z.string() });
const side = z.object({
  branch: z.object({ name: z.string() }),
  commit: commit.nullish(),
  repository: z.object({ full_name: z.string() }).nullish(),
});
const pullRequest = z.object({
  id: z.number(),
  state: z.string(),
  draft: z.boolean().optional(),
  queued: z.boolean().optional(),
  created_on: z.string(),
  links: z.object({ html: z.object({ href: z.string() }) }),
  source: side,
  destination: side,
  merge_commit: commit.nullish(),
});
const pullRequests = z.object({ values: z.array(pullRequest), next: z.string().nullish() });
const branch = z.object({ target: commit.extend({ message: z.string() }) });
const diffstat = z.object({ values: z.array(z.unknown()) });
const mergeTask = z.object({ task_status: z.string() });

const STATES: Readonly<Record<string, PullRequest["state"]>> = {
  OPEN: "open",
  MERGED: "merged",
  DECLINED: "closed",
  SUPERSEDED: "closed",
};

const QUEUED: Obstacle = { kind: "busy", reason: "it is in the merge queue" };

const REFUSALS: readonly RefusalRule[] = [
  { statuses: [409], kind: "busy" },
  { statuses: [400], explanation: /merge check|conflict/i, kind: "blocked" },
];

class MergePending extends Error {}

/** Bitbucket Cloud. It has no labels. */
export function connectToBitbucket(repository: Repository, access: Access): Provider {
  // An account's API token goes with its email address. An access token has no account.
  const scheme = usernameOf(access).includes("@") ? "Basic" : "Bearer";
  const api = new RestClient({ ...access, name: "Bitbucket", baseUrl: bitbucketApiUrl(repository), scheme });

  /** With `topic`, it compares the source with where it branched off. */
  async function hasDiff(source: Tip, target: Tip, topic: boolean): Promise<boolean> {
    const range = encodeURIComponent(`${source.commit}..${target.commit}`);
    return (await api.get(diffstat, `diffstat/${range}`, { topic })).values.length > 0;
  }

  /** A slow merge goes on as a task, and then only the task tells of a refusal. */
  async function mergeAndFollow(id: number, fields: object): Promise<void> {
    const { status, headers } = await api.call("POST", `pullrequests/${id}/merge`, {}, fields);
    const { location } = headers;
    if (status !== 202 || typeof location !== "string") return;
    const check = async (): Promise<void> => {
      if ((await api.get(mergeTask, location)).task_status === "PENDING") throw new MergePending();
    };
    await allowingForLag(check, (error) => error instanceof MergePending, access.signal).catch(
      (error: unknown) => {
        if (!(error instanceof MergePending)) throw error;
      },
    );
  }

  return {
    mergeMethods: MERGE_METHODS.bitbucket,

    async tip(name) {
      const found = await api
        .get(branch, `refs/branches/${encodeURIComponent(name)}`)
        .catch(undefinedIfMissing);
      return found && { commit: found.target.hash, message: found.target.message };
    },

    differs: async (source, target) =>
      (await hasDiff(source, target, false)) && hasDiff(source, target, true),

    async list({ source, target }) {
      const q = `source.branch.name = ${JSON.stringify(source)} AND destination.branch.name = ${JSON.stringify(target)}`;
      const query = { q, state: Object.keys(STATES), sort: "-id", pagelen: 50 };
      const pulls = await readPages(async (page) => {
        const { values, next } = await api.get(pullRequests, "pullrequests", { ...query, page });
        return { items: values, hasMore: Boolean(next) };
      });
      // The query ignores case.
      return pulls
        .filter((pull) => pull.source.branch.name === source && pull.destination.branch.name === target)
        .filter((pull) => pull.source.repository?.full_name === pull.destination.repository?.full_name)
        .map(toPullRequest);
    },

    async create({ source, target }, proposal) {
      const ends = { source: { branch: { name: source } }, destination: { branch: { name: target } } };
      return toPullRequest(
        await api.post(pullRequest, "pullrequests", { type: "pullrequest", ...ends, ...proposal }),
      );
    },

    async inspect(id) {
      const found = await api.get(pullRequest, `pullrequests/${id}`);
      const pull = {
        ...toPullRequest(found),
        obstacle: found.draft ? DRAFT : found.queued ? QUEUED : undefined,
      };
      if (pull.state !== "merged") return pull;
      // A pull request shows only the start of each commit's id.
      return { ...pull, commit: (await api.get(commit, `commit/${encodeURIComponent(pull.commit)}`)).hash };
    },

    merge: ({ id }, merge_strategy) =>
      refusalOf(mergeAndFollow(id, { type: "pullrequest_merge_parameters", merge_strategy }), REFUSALS),
  };
}

function toPullRequest(pull: z.infer<typeof pullRequest>): PullRequest {
  const head = pull.source.commit?.hash ?? "";
  return {
    id: pull.id,
    url: pull.links.html.href,
    state: STATES[pull.state] ?? "open",
    head,
    commit: pull.merge_commit?.hash ?? head,
    labels: [],
    createdAt: Date.parse(pull.created_on),
  };
}
