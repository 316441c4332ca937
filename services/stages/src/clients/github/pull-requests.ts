import { githubClient } from "./client.ts";
import { onGitHub } from "./repository.ts";
import type { Access } from "../hosting/api.ts";
import { undefinedIfMissing } from "../hosting/errors.ts";
import { CHECKING, CONFLICTS, DRAFT, refusalOf, type RefusalRule } from "../hosting/obstacle.ts";
import type { Repository } from "../hosting/repository.ts";
import { MAX_PAGES, MERGE_METHODS, type Provider, type PullRequest } from "../hosting/provider.ts";

const REFUSALS: readonly RefusalRule[] = [
  // A ruleset lists all that it objects to, so these come first.
  {
    statuses: [405],
    explanation:
      /not allowed|not an allowed|not authorized|merge queue|must not contain|signature|protected ref/i,
    kind: "permanent",
  },
  { statuses: [405, 409], explanation: /branch was modified|already in progress/i, kind: "busy" },
  {
    statuses: [405, 409],
    explanation:
      /review|approv|status check|workflow|conversation|deployment|waiting|draft|conflict|not mergeable|up.to.date/i,
    kind: "blocked",
  },
];

export async function connectToGitHub(repository: Repository, access: Access): Promise<Provider> {
  const { baseUrl, ...here } = onGitHub(repository);
  const github = await githubClient(baseUrl, access);

  return {
    mergeMethods: MERGE_METHODS.github,

    async tip(branch) {
      const reply = await github
        .request("GET /repos/{owner}/{repo}/branches/{branch}", { ...here, branch })
        .catch(undefinedIfMissing);
      if (reply === undefined) return undefined;
      const { sha, commit } = reply.data.commit;
      return { commit: sha, message: commit.message, tree: commit.tree.sha };
    },

    async differs(source, target) {
      if (source.tree === target.tree) return false;
      const { data } = await github.request("GET /repos/{owner}/{repo}/compare/{basehead}", {
        ...here,
        basehead: `${target.commit}...${source.commit}`,
        per_page: 1,
      });
      return data.ahead_by > 0 && data.files?.length !== 0;
    },

    async list({ source, target }) {
      const query = {
        ...here,
        head: `${here.owner}:${source}`,
        base: target,
        state: "all",
        per_page: 100,
      } as const;
      let pages = 0;
      const pulls = await github.paginate("GET /repos/{owner}/{repo}/pulls", query, ({ data }, done) => {
        if (++pages === MAX_PAGES) done();
        return data;
      });
      // GitHub ignores a filter that it cannot resolve, and a deleted fork's `repo` is null.
      return pulls
        .filter(
          ({ head, base }) => head.ref === source && base.ref === target && head.repo?.id === base.repo.id,
        )
        .map(toPullRequest);
    },

    async create({ source, target }, { title, description }) {
      const fields = { ...here, head: source, base: target, title, body: description };
      return toPullRequest((await github.request("POST /repos/{owner}/{repo}/pulls", fields)).data);
    },

    async addLabels(id, labels) {
      const fields = { ...here, issue_number: id, labels: [...labels] };
      await github.request("POST /repos/{owner}/{repo}/issues/{issue_number}/labels", fields);
    },

    async inspect(id) {
      const fields = { ...here, pull_number: id };
      const { data } = await github.request("GET /repos/{owner}/{repo}/pulls/{pull_number}", fields);
      // Branch protection is left to the merge call, since some accounts may bypass it.
      const conflicts = data.mergeable === null ? CHECKING : data.mergeable ? undefined : CONFLICTS;
      return { ...toPullRequest(data), obstacle: data.draft ? DRAFT : conflicts };
    },

    merge({ id, head }, method) {
      const merge_method = MERGE_METHODS.github.find((each) => each === method) ?? "merge";
      const fields = { ...here, pull_number: id, sha: head, merge_method };
      return refusalOf(
        github.request("PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge", fields),
        REFUSALS,
      );
    },
  };
}

interface GitHubPull {
  readonly number: number;
  readonly html_url: string;
  readonly state: string;
  readonly head: { readonly sha: string };
  readonly labels: readonly { readonly name: string }[];
  readonly created_at: string;
  readonly merged_at: string | null;
  readonly merge_commit_sha: string | null;
}

function toPullRequest(pull: GitHubPull): PullRequest {
  return {
    id: pull.number,
    url: pull.html_url,
    state: pull.merged_at ? "merged" : pull.state === "open" ? "open" : "closed",
    head: pull.head.sha,
    commit: pull.merge_commit_sha ?? pull.head.sha,
    labels: pull.labels.map(({ name }) => name),
    createdAt: Date.parse(pull.created_at),
  };
}
