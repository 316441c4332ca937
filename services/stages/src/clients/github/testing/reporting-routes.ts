import { errorReply } from "../../hosting/testing/host-stand-in.ts";
import { invalid, NOT_FOUND } from "./routes.ts";

// GitHub states these in prose, and its description does not.
const MAX_DESCRIPTION = 140;
const MAX_COMMENT = 65_536;
const MAX_FILES = 3000;
const CREATION_LIMITS = [
  { count: 80, withinMs: 60_000 },
  { count: 500, withinMs: 3_600_000 },
];

const isLongerThan = (limit, text = "") => Array.from(text).length > limit;
const deploymentIn = ({ repository, path }, { deployments }) =>
  deployments.find((each) => each.repository === repository && String(each.id) === path.deployment_id);
const commitCommentsIn = ({ repository, path }) =>
  ((repository.commitComments ??= {})[path.commit_sha] ??= []);

/** A test may set `files` (names, or GitHub's objects) and `locked` on a pull request, and reads its `comments`. */
export const REPORTING_ROUTES = {
  "GET /repos/{owner}/{repo}/deployments/{deployment_id}/statuses": (call, host) => {
    const deployment = deploymentIn(call, host);
    return deployment ? { body: deployment.statuses.toReversed() } : NOT_FOUND;
  },

  "POST /repos/{owner}/{repo}/deployments/{deployment_id}/statuses": (call, host) => {
    const deployment = deploymentIn(call, host);
    if (!deployment) return NOT_FOUND;
    if (isLongerThan(MAX_DESCRIPTION, call.body.description))
      return violation("description is too long", host);
    return create(deployment.statuses, call.body, host);
  },

  "GET /repos/{owner}/{repo}/commits/{commit_sha}/pulls": ({ repository, path: { commit_sha } }) => ({
    body: repository.pulls
      .filter(({ head, commit }) => head === commit_sha || commit === commit_sha)
      .map(({ id }) => ({ number: id })),
  }),

  "GET /repos/{owner}/{repo}/pulls/{pull_number}/files": ({ pull: { files = [] } }) => ({
    body: files.slice(0, MAX_FILES).map((file) => (typeof file === "string" ? { filename: file } : file)),
  }),

  "GET /repos/{owner}/{repo}/issues/{issue_number}/comments": ({ pull }) => ({ body: pull.comments ?? [] }),

  "POST /repos/{owner}/{repo}/issues/{issue_number}/comments": ({ pull, body }, host) =>
    pull.locked
      ? errorReply(403, "Unable to create comment because issue is locked.")
      : comment((pull.comments ??= []), body, host),

  "GET /repos/{owner}/{repo}/commits/{commit_sha}/comments": (call) => ({ body: commitCommentsIn(call) }),

  "POST /repos/{owner}/{repo}/commits/{commit_sha}/comments": (call, host) =>
    comment(commitCommentsIn(call), call.body, host),
};

function comment(comments, fields, host) {
  return isLongerThan(MAX_COMMENT, fields.body)
    ? violation("body is too long", host)
    : create(comments, fields, host);
}

function create(list, fields, host) {
  const now = host.now();
  for (const { count, withinMs } of CREATION_LIMITS) {
    const waitMs = (host.createdAt.at(-count) ?? -Infinity) + withinMs - now;
    const headers = { "retry-after": Math.ceil(waitMs / 1000) };
    if (waitMs > 0) return { ...errorReply(403, "You have exceeded a secondary rate limit"), headers };
  }
  list.push({ id: host.createdAt.push(now), ...fields });
  return { status: 201, body: list.at(-1) };
}

function violation(message, host) {
  host.violations.push(message);
  return invalid(message);
}
