import { createPublicKey, randomBytes, verify } from "node:crypto";
import { errorReply } from "../../hosting/testing/host-stand-in.ts";

export const NOT_FOUND = errorReply(404, "Not Found");
export const invalid = (message) =>
  errorReply(422, "Validation Failed", { errors: [{ code: "custom", message }] });

/** A handler gets the call, with its `repository` and `pull` looked up, and the host. A list as a body is paged. */
export const ROUTES = {
  "GET /repos/{owner}/{repo}": ({ repository }) => ({ body: { full_name: repository.path } }),

  "GET /repos/{owner}/{repo}/branches/{branch}": async ({ repository, path }) => {
    const tip = await repository.tip(path.branch);
    if (!tip) return errorReply(404, "Branch not found");
    return { body: { commit: { sha: tip.id, commit: { message: tip.message, tree: { sha: tip.tree } } } } };
  },

  "GET /repos/{owner}/{repo}/compare/{basehead}": async ({ repository, path: { basehead } }) => {
    const files = (await repository.changedFiles(basehead)).map((filename) => ({ filename }));
    return { body: { ahead_by: await repository.commitsIn(basehead.replace("...", "..")), files } };
  },

  "GET /repos/{owner}/{repo}/pulls": ({ repository, query: { state = "open", head, base } }) => {
    const pulls = repository.pulls.toReversed().map((pull) => present(pull, repository));
    const wanted = pulls
      .filter((pull) => state === "all" || pull.state === state)
      .filter((pull) => !head?.includes(":") || pull.head.label === head)
      .filter((pull) => base === undefined || pull.base.ref === base);
    return { body: wanted };
  },

  "POST /repos/{owner}/{repo}/pulls": async ({ repository, body: { head, base, title, body } }) => {
    if (!title || Array.from(title).length > 256) return invalid("title is missing or too long");
    if ((await repository.commitsIn(`${base}..${head}`)) === 0)
      return invalid(`No commits between ${base} and ${head}`);
    if (repository.openBetween(head, base)) return invalid(`A pull request already exists for ${head}.`);
    return {
      status: 201,
      body: present(await repository.open(head, base, { title, description: body }), repository),
    };
  },

  "GET /repos/{owner}/{repo}/pulls/{pull_number}": async ({ repository, pull }) => {
    const known = pull.state === "open" && !pull.checking;
    const mergeable = known ? (await repository.mergedTree(pull)) !== undefined : null;
    return { body: { ...present(pull, repository), mergeable } };
  },

  "PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge": async ({ repository, pull, body }) => {
    if (pull.blocked) return errorReply(405, "At least 1 approving review is required");
    if (pull.state !== "open" || pull.draft || !(await repository.mergedTree(pull)))
      return errorReply(405, "Pull Request is not mergeable");
    if (body.sha && body.sha !== pull.head) return errorReply(409, "Head branch was modified");
    return { body: { merged: true, sha: await repository.merge(pull.id, body.merge_method) } };
  },

  "POST /repos/{owner}/{repo}/issues/{issue_number}/labels": ({ pull, body }) => {
    pull.labels = [...new Set([...pull.labels, ...body.labels])];
    return { body: pull.labels.map((name) => ({ name })) };
  },

  "POST /app/installations/{installation_id}/access_tokens": ({ path, token: jwt = "" }, { app, tokens }) => {
    if (!app || !isSignedBy(app, jwt)) return errorReply(401, "A JSON web token could not be decoded");
    if (path.installation_id !== app.installation) return NOT_FOUND;
    const token = `ghs_${randomBytes(18).toString("hex")}`;
    tokens.push(token);
    const expires_at = new Date(Date.now() + (app.tokenLifeMs ?? 3_600_000)).toISOString();
    return { status: 201, body: { token, expires_at } };
  },
};

function present(pull, { path, url }) {
  const merged = pull.state === "merged";
  return {
    number: pull.id,
    html_url: `${url.replace(/\.git$/, "")}/pull/${pull.id}`,
    state: pull.state === "open" ? "open" : "closed",
    draft: pull.draft ?? false,
    head: {
      ref: pull.source,
      label: `${path.split("/")[0]}:${pull.source}`,
      sha: pull.head,
      repo: { id: pull.fork ? 2 : 1 },
    },
    base: { ref: pull.target, repo: { id: 1 } },
    labels: pull.labels.map((name) => ({ name })),
    created_at: pull.createdAt,
    merged_at: merged ? pull.createdAt : null,
    // Before the merge, GitHub names a trial merge here.
    merge_commit_sha: merged ? pull.commit : "f".repeat(40),
  };
}

function isSignedBy({ id, privateKey }, jwt) {
  const [header, claims, signature = ""] = jwt.split(".");
  const key = createPublicKey(privateKey);
  if (!verify("sha256", Buffer.from(`${header}.${claims}`), key, Buffer.from(signature, "base64url")))
    return false;
  const [{ alg }, { iss, iat, exp }] = [header, claims].map((part) =>
    JSON.parse(Buffer.from(part, "base64url")),
  );
  const now = Date.now() / 1000;
  return alg === "RS256" && String(iss) === id && iat <= now && now < exp && exp <= now + 600;
}
