import { checkerFor } from "../../hosting/testing/description.ts";
import { pageOf, startHostStandIn } from "../../hosting/testing/host-stand-in.ts";
import excerpt from "./description.json" with { type: "json" };

const violationsOf = checkerFor(excerpt);

/** Stands in for Bitbucket Cloud. Its calls and replies are checked against Atlassian's description. */
export function startBitbucketStandIn(options = {}) {
  return startHostStandIn({ ...options, prefix: "/2.0", routes: ROUTES, answer });
}

export const bitbucketError = (status, message) => ({ status, body: { type: "error", error: { message } } });

async function answer(call, handler, host) {
  const token = call.login?.username.includes("@") ? call.login.password : call.token;
  if (!host.tokens.includes(token)) return bitbucketError(401, "Unauthorized");
  const { workspace, repo_slug, pull_request_id } = call.path;
  const repository = host.repositories.get(`${workspace}/${repo_slug}`);
  const pull = pull_request_id && (await repository?.pull(pull_request_id));
  if (!repository || (pull_request_id && !pull)) return bitbucketError(404, "Not Found");

  const reply = await handler({ ...call, repository, pull }, host);
  // The description has these only in its text: how any list is filtered and paged, and one field.
  const query = { ...call.query };
  const body = { ...call.body };
  for (const name of ["q", "sort", "page", "pagelen"]) delete query[name];
  delete body.description;
  host.violations.push(
    ...violationsOf({ ...call, query, body, reply: reply.status >= 400 ? undefined : reply.body }),
  );
  return reply;
}

const BETWEEN = /^source\.branch\.name = (".*") AND destination\.branch\.name = (".*")$/;

const ROUTES = {
  "GET /repositories/{workspace}/{repo_slug}/refs/branches/{name}": async ({ repository, path }) => {
    const tip = await repository.tip(path.name);
    return tip
      ? { body: { target: { hash: tip.id, message: tip.message } } }
      : bitbucketError(404, "Not Found");
  },

  "GET /repositories/{workspace}/{repo_slug}/commit/{commit}": async ({ repository, path }) => ({
    body: { hash: (await repository.commit(path.commit)).id },
  }),

  "GET /repositories/{workspace}/{repo_slug}/diffstat/{spec}": async ({ repository, path, query }) => {
    // The opposite of git's order.
    const [to, from] = path.spec.split("..");
    const files = await repository.changedFiles(`${from}${query.topic === "false" ? ".." : "..."}${to}`);
    return { body: { values: files.map(() => ({ status: "modified" })) } };
  },

  "GET /repositories/{workspace}/{repo_slug}/pullrequests": ({ repository, query, url }, host) => {
    if (query.pagelen > 50) return bitbucketError(400, "Invalid pagelen");
    const [source, target] = BETWEEN.exec(query.q)
      .slice(1)
      .map((quoted) => JSON.parse(quoted));
    const states = url.searchParams.has("state") ? url.searchParams.getAll("state") : ["OPEN"];
    const wanted = repository.pulls
      .filter((pull) => pull.source === source && pull.target === target)
      .map((pull) => present(pull, repository))
      .filter(({ state }) => states.includes(state));
    const sorted = query.sort === "-id" ? wanted.toReversed() : wanted;
    const { items, next } = pageOf(sorted, { page: query.page, per_page: query.pagelen }, 10, host);
    const link = new URL(url);
    link.searchParams.set("page", next);
    return { body: { values: items, next: next && link.href } };
  },

  "POST /repositories/{workspace}/{repo_slug}/pullrequests": async ({ repository, body }) => {
    const { title, description } = body;
    const [source, target] = [body.source.branch.name, body.destination.branch.name];
    if (!title) return bitbucketError(400, "Bad request");
    // Asked for a second one, Bitbucket updates the first.
    const pull = repository.openBetween(source, target) ?? (await repository.open(source, target));
    return { status: 201, body: present(Object.assign(pull, { title, description }), repository) };
  },

  "GET /repositories/{workspace}/{repo_slug}/pullrequests/{pull_request_id}": ({ repository, pull }) => ({
    body: present(pull, repository),
  }),

  "POST /repositories/{workspace}/{repo_slug}/pullrequests/{pull_request_id}/merge": ({
    repository,
    pull,
    body,
    url,
  }) => {
    if (!pull.isSlow) return merge(repository, pull, body.merge_strategy);
    pull.pendingPolls = 1;
    return { status: 202, headers: { location: `${url}/task-status/1` } };
  },

  "GET /repositories/{workspace}/{repo_slug}/pullrequests/{pull_request_id}/merge/task-status/{task_id}":
    async ({ repository, pull }) => {
      if (pull.pendingPolls-- > 0) return { body: { task_status: "PENDING" } };
      const reply = await merge(repository, pull);
      return reply.status ? reply : { body: { task_status: "SUCCESS" } };
    },
};

async function merge(repository, pull, strategy = "merge_commit") {
  if (pull.state !== "open") return bitbucketError(400, "This pull request is already closed.");
  if (pull.blocked) return bitbucketError(400, "1 failed merge check: it needs an approval");
  if (!(await repository.mergedTree(pull))) return bitbucketError(400, "Resolve all merge conflicts");
  await repository.merge(pull.id, strategy === "merge_commit" ? "merge" : strategy);
  return { body: present(pull, repository) };
}

function present(pull, { url, path }) {
  return {
    id: pull.id,
    state: { open: "OPEN", merged: "MERGED", closed: "DECLINED" }[pull.state],
    draft: pull.draft ?? false,
    queued: pull.checking ?? false,
    created_on: pull.createdAt,
    links: { html: { href: `${url.replace(/\.git$/, "")}/pull-requests/${pull.id}` } },
    source: {
      branch: { name: pull.source },
      commit: { hash: pull.head.slice(0, 12) },
      repository: { full_name: pull.fork ? "somebody/fork" : path },
    },
    destination: { branch: { name: pull.target }, repository: { full_name: path } },
    merge_commit: pull.commit && { hash: pull.commit.slice(0, 12) },
  };
}
