import { pageOf, errorReply, startHostStandIn } from "../../hosting/testing/host-stand-in.ts";

/** Stands in for a self-hosted GitLab, as its documentation describes it. No schema checks the calls. */
export function startGitLabStandIn(options = {}) {
  return startHostStandIn({ ...options, prefix: "/api/v4", routes: ROUTES, answer });
}

/** A reply for `spoil`. */
export const gitLabLimit = (seconds) => ({
  ...errorReply(429, "Retry later"),
  headers: { "retry-after": seconds },
});

async function answer(call, handler, host) {
  if (call.token !== undefined && !host.tokens.includes(call.token))
    return errorReply(401, "401 Unauthorized");
  const repository = call.token && host.repositories.get(call.path.id);
  if (!repository) return errorReply(404, "404 Project Not Found");
  const pull = call.path.iid && (await repository.pull(call.path.iid));
  return call.path.iid && !pull
    ? errorReply(404, "404 Not found")
    : handler({ ...call, repository, pull }, host);
}

const ROUTES = {
  "GET /projects/{id}/repository/branches/{branch}": async ({ repository, path }) => {
    const tip = await repository.tip(path.branch);
    return tip
      ? { body: { commit: { id: tip.id, message: tip.message } } }
      : errorReply(404, "404 Branch Not Found");
  },

  "GET /projects/{id}/repository/compare": async ({ repository, query: { from, to, straight } }) => {
    const files = await repository.changedFiles(`${from}${straight === "true" ? ".." : "..."}${to}`);
    return { body: { diffs: files.map((new_path) => ({ new_path })), compare_timeout: false } };
  },

  "GET /projects/{id}/merge_requests": ({ repository, query }, host) => {
    const wanted = repository.pulls
      .filter(({ source, target }) => source === query.source_branch && target === query.target_branch)
      .map((pull) => present(pull, repository));
    const { items, next = "" } = pageOf(wanted.toReversed(), query, 20, host);
    return { body: items, headers: { "x-next-page": next } };
  },

  "POST /projects/{id}/merge_requests": async ({ repository, body }) => {
    const { source_branch: source, target_branch: target, title, description } = body;
    const labels = body.labels ? body.labels.split(",") : [];
    if (!title || Array.from(title).length > 255)
      return errorReply(400, { title: ["is missing or too long"] });
    if (repository.openBetween(source, target))
      return errorReply(409, ["Another open merge request already exists for this source branch"]);
    return {
      status: 201,
      body: present(await repository.open(source, target, { title, description, labels }), repository),
    };
  },

  "GET /projects/{id}/merge_requests/{iid}": async ({ repository, pull }) => ({
    body: { ...present(pull, repository), detailed_merge_status: await mergeStatus(pull, repository) },
  }),

  "PUT /projects/{id}/merge_requests/{iid}": ({ repository, pull, body }) => {
    pull.labels = [...new Set([...pull.labels, ...body.add_labels.split(",")])];
    return { body: present(pull, repository) };
  },

  "PUT /projects/{id}/merge_requests/{iid}/merge": async ({ repository, pull, body }) => {
    if ((await mergeStatus(pull, repository)) !== "mergeable")
      return errorReply(405, "405 Method Not Allowed");
    if (body.sha && body.sha !== pull.head)
      return errorReply(409, "SHA does not match HEAD of source branch");
    await repository.merge(pull.id, body.squash ? "squash" : "merge");
    return { body: present(pull, repository) };
  },
};

async function mergeStatus(pull, repository) {
  if (pull.state !== "open") return "not_open";
  if (pull.mergeStatus) return pull.mergeStatus;
  if (pull.checking) return "checking";
  if (pull.draft) return "draft_status";
  if (pull.blocked) return "not_approved";
  return (await repository.mergedTree(pull)) ? "mergeable" : "conflict";
}

/** A squash is shown as in a project that fast-forwards. */
function present(pull, { url }) {
  return {
    iid: pull.id,
    web_url: `${url.replace(/\.git$/, "")}/-/merge_requests/${pull.id}`,
    state: pull.state === "open" ? "opened" : pull.state,
    sha: pull.head,
    merge_commit_sha: pull.method === "merge" ? pull.commit : null,
    squash_commit_sha: pull.method === "squash" ? pull.commit : null,
    labels: pull.labels,
    created_at: pull.createdAt,
    source_project_id: pull.fork ? 2 : 1,
    target_project_id: 1,
  };
}
