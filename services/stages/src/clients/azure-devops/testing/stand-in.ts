import { checkerFor } from "../../hosting/testing/description.ts";
import { errorReply, startHostStandIn } from "../../hosting/testing/host-stand-in.ts";
import description from "./description.json" with { type: "json" };

const violationsOf = checkerFor(description);

/** Stands in for Azure DevOps. Its calls and replies are checked against Microsoft's description. */
export function startAzureStandIn(options = {}) {
  return startHostStandIn({ ...options, isApi: (url) => url.includes("/_apis/"), routes: ROUTES, answer });
}

export const azureError = (status, typeKey, message) => errorReply(status, message, { typeKey });

async function answer(call, handler, host) {
  const { organization, project, repositoryId, pullRequestId } = call.path;
  if (!host.tokens.includes(call.login?.password))
    return call.headers["x-tfs-fedauthredirect"] === "Suppress"
      ? { status: 401 }
      : { status: 203, body: "<html>Sign in</html>" };

  const repository = host.repositories.get(`${organization}/${project}/_git/${repositoryId}`);
  if (!repository) return azureError(404, "GitRepositoryNotFoundException", "TF401019");
  const pull = pullRequestId && (await repository.pull(pullRequestId));
  if (pullRequestId && !pull) return azureError(404, "GitPullRequestNotFoundException", "TF401180");

  const reply = await handler({ ...call, repository, pull });
  host.violations.push(...violationsOf({ ...call, reply: reply.status >= 400 ? undefined : reply.body }));
  // The description leaves out the wrapper that every list comes in.
  return Array.isArray(reply.body) ? { body: { count: reply.body.length, value: reply.body } } : reply;
}

const branchOf = (ref) => /^refs\/heads\/(.+)/.exec(ref)[1];

const ROUTES = {
  "GET /{organization}/{project}/_apis/git/repositories/{repositoryId}/refs": async ({
    repository,
    query,
  }) => {
    const branches = (await repository.git.branches()).filter((name) =>
      `heads/${name}`.startsWith(query.filter),
    );
    const refs = branches.map(async (name) => ({
      name: `refs/heads/${name}`,
      objectId: await repository.git.head(name),
    }));
    return { body: await Promise.all(refs) };
  },

  "GET /{organization}/{project}/_apis/git/repositories/{repositoryId}/commits/{commitId}": async ({
    repository,
    path,
  }) => {
    const { id, tree, message } = await repository.commit(path.commitId);
    return { body: { commitId: id, treeId: tree, comment: message } };
  },

  "GET /{organization}/{project}/_apis/git/repositories/{repositoryId}/diffs/commits": async ({
    repository,
    query,
  }) => {
    const { baseVersion: from, targetVersion: to, diffCommonCommit } = query;
    const files = await repository.changedFiles(`${from}${diffCommonCommit === "true" ? "..." : ".."}${to}`);
    const changes = files.map(() => ({ changeType: "edit" }));
    return { body: { aheadCount: await repository.commitsIn(`${from}..${to}`), changes } };
  },

  "GET /{organization}/{project}/_apis/git/repositories/{repositoryId}/pullrequests": ({
    repository,
    query,
  }) => {
    const wantedStatus = query["searchCriteria.status"] ?? "active";
    const wanted = repository.pulls
      .toReversed()
      .map((pull) => ({ ...present(pull), labels: pull.labels.map((name) => ({ name })) }))
      .filter(({ status }) => wantedStatus === "all" || status === wantedStatus)
      .filter(({ sourceRefName }) => sourceRefName === query["searchCriteria.sourceRefName"])
      .filter(({ targetRefName }) => targetRefName === query["searchCriteria.targetRefName"]);
    return { body: wanted.slice(Number(query.$skip ?? 0)).slice(0, Number(query.$top ?? 101)) };
  },

  "POST /{organization}/{project}/_apis/git/repositories/{repositoryId}/pullrequests": async ({
    repository,
    body,
  }) => {
    const { title, description: text, sourceRefName, targetRefName } = body;
    const [source, target] = [sourceRefName, targetRefName].map(branchOf);
    if (!title || text.length > 4000)
      return azureError(400, "InvalidArgumentValueException", "Invalid argument value");
    if (repository.openBetween(source, target))
      return azureError(409, "GitPullRequestExistsException", "TF401179");
    return {
      status: 201,
      body: present(await repository.open(source, target, { title, description: text })),
    };
  },

  "GET /{organization}/{project}/_apis/git/repositories/{repositoryId}/pullrequests/{pullRequestId}": async ({
    repository,
    pull,
  }) => {
    const clean = pull.state !== "open" || (await repository.mergedTree(pull));
    const mergeStatus = pull.checking ? "queued" : clean ? "succeeded" : "conflicts";
    const failure = pull.failure && { mergeStatus: "failure", mergeFailureMessage: pull.failure };
    return { body: { ...present(pull), mergeStatus, ...failure } };
  },

  "PATCH /{organization}/{project}/_apis/git/repositories/{repositoryId}/pullrequests/{pullRequestId}":
    async ({ repository, pull, body }) => {
      if (pull.state !== "open") return azureError(400, "GitPullRequestNotEditableException", "TF401181");
      if (body.lastMergeSourceCommit.commitId !== pull.head)
        return azureError(409, "GitPullRequestStaleException", "TF401192");
      if (pull.blocked)
        return azureError(403, "GitPullRequestUpdateRejectedByPolicyException", "It needs 1 more approval");
      // The merge is done after the answer.
      const queued = { ...present(pull), mergeStatus: "queued" };
      const { mergeStrategy = "noFastForward" } = body.completionOptions ?? {};
      if (body.status === "completed")
        await repository.merge(pull.id, mergeStrategy === "noFastForward" ? "merge" : mergeStrategy);
      return { body: queued };
    },

  "POST /{organization}/{project}/_apis/git/repositories/{repositoryId}/pullRequests/{pullRequestId}/labels":
    ({ pull, body }) => {
      pull.labels = [...new Set([...pull.labels, body.name])];
      return { body: { name: body.name } };
    },
};

function present(pull) {
  return {
    pullRequestId: pull.id,
    status: { open: "active", merged: "completed", closed: "abandoned" }[pull.state],
    creationDate: pull.createdAt,
    isDraft: pull.draft ?? false,
    sourceRefName: `refs/heads/${pull.source}`,
    targetRefName: `refs/heads/${pull.target}`,
    lastMergeSourceCommit: { commitId: pull.head },
    // Before the merge, it is a trial merge.
    lastMergeCommit: { commitId: pull.commit ?? "f".repeat(40) },
    ...(pull.fork && { forkSource: { name: `refs/heads/${pull.source}` } }),
  };
}
