import { pageOf, errorReply, startHostStandIn } from "../../hosting/testing/host-stand-in.ts";
import { checkerFor } from "../../hosting/testing/description.ts";
import description from "./description.json" with { type: "json" };
import { GIT_ROUTES } from "./git-routes.ts";
import { REPORTING_ROUTES } from "./reporting-routes.ts";
import { NOT_FOUND, ROUTES } from "./routes.ts";

const violationsOf = checkerFor(description);

/** Stands in for GitHub Enterprise Server. Set `app` to `{ id, installation, privateKey }` to install an App. */
export async function startGitHubStandIn(options = {}) {
  const host = await startHostStandIn({
    ...options,
    prefix: "/api/v3",
    routes: { ...ROUTES, ...GIT_ROUTES, ...REPORTING_ROUTES },
    answer,
  });
  return Object.assign(host, {
    /** The clock of the limits on creating content, and when each status or comment was created by it. */
    now: Date.now,
    createdAt: [],
    deployments: [],
    /** Routes. The next call to match one takes effect, and is then answered with a 502. */
    failLate: [],

    /** Its `statuses` are oldest first. */
    createDeployment(repository, id = host.deployments.length + 1) {
      const url = `${host.url}/api/v3/repos/${repository.path}/deployments/${id}`;
      host.deployments.push({ id, url, repository, statuses: [] });
      return host.deployments.at(-1);
    },
  });
}

/** Replies for `spoil`. */
export const GITHUB_LIMITS = {
  primary: (seconds) => ({
    ...errorReply(403, "API rate limit exceeded"),
    headers: { "x-ratelimit-remaining": "0", "x-ratelimit-reset": Math.ceil(Date.now() / 1000) + seconds },
  }),
  secondary: (seconds) => ({
    ...errorReply(403, "You have exceeded a secondary rate limit"),
    headers: seconds === undefined ? {} : { "retry-after": seconds },
  }),
};

async function answer(call, handler, host) {
  // Go's client sends labels as a bare list, which the description leaves out.
  if (call.route.endsWith("/labels") && Array.isArray(call.body)) call.body = { labels: call.body };
  const violations = violationsOf(call);
  host.violations.push(...violations);
  if (violations.length > 0) return errorReply(422, violations.join("; "));
  if (!call.headers["user-agent"]) return errorReply(403, "A User-Agent header is required");

  const { owner, repo, pull_number, issue_number } = call.path;
  if (owner === undefined) return handler(call, host);
  if (call.token === undefined) return NOT_FOUND;
  if (!host.tokens.includes(call.token)) return errorReply(401, "Bad credentials");

  const repository = host.repositories.get(`${owner}/${repo}`);
  const number = pull_number ?? issue_number;
  const pull = number && (await repository?.pull(number));
  if (!repository || (number && !pull)) return NOT_FOUND;

  const reply = await handler({ ...call, repository, pull }, host);
  const late = host.failLate.findIndex((route) => route.test(call.route));
  if (late >= 0) {
    host.failLate.splice(late, 1);
    return errorReply(502, "Bad Gateway");
  }
  return call.route.startsWith("GET") && Array.isArray(reply.body) ? paged(reply.body, call, host) : reply;
}

function paged(all, { query, url }, host) {
  const { items, next } = pageOf(all, query, 30, host);
  const link = new URL(url);
  link.searchParams.set("page", next);
  return { body: items, headers: next ? { link: `<${link}>; rel="next"` } : {} };
}
