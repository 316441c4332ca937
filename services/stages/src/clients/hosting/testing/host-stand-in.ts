import { text } from "node:stream/consumers";
import { startGitServer } from "@slipway/sandbox/servers/git";
import { HostedRepository } from "./hosted-repository.ts";

/**
 * A stand-in for a git host: one loopback origin serves real git, and under `prefix` an imitation of the host's API.
 * `routes` maps `METHOD /path/{parameter}` to a handler, which `answer(call, handler, host)` runs behind its checks.
 * With `anonymous`, git needs no token, and the API still does.
 */
export async function startHostStandIn({
  prefix = "",
  isApi = (url) => url.startsWith(`${prefix}/`),
  routes,
  answer,
  anonymous = false,
}) {
  const repositories = new Map();
  const faults = new Set();
  const host = {
    repositories,
    /** Those that the API and git accept. The first is `password`. */
    tokens: [],
    calls: [],
    /** How calls broke the API's description. A test should find it empty. */
    violations: [],
    maxPageSize: 100,

    async createRepository(path, files) {
      repositories.set(path, new HostedRepository(path, await git.createRepository(path, files)));
      return repositories.get(path);
    },

    /**
     * Spoils the next call whose route matches. `before` runs first; `reply` is sent in place of the real answer;
     * `hangUp` is "early" to drop the request, or "late" to act on it and lose the reply. With `always`, it
     * spoils every such call until the function that it returns is called.
     */
    spoil(route, fault) {
      const entry = { route, ...fault };
      faults.add(entry);
      return () => void faults.delete(entry);
    },
  };

  async function serve(request, response) {
    const url = new URL(request.url, host.url);
    const body = await text(request);
    const call = {
      ...match(Object.keys(routes), `${request.method} ${url.pathname.slice(prefix.length)}`),
      url,
      query: Object.fromEntries(url.searchParams),
      headers: request.headers,
      token:
        /^(?:Bearer|token) (.*)/i.exec(request.headers.authorization ?? "")?.[1] ??
        request.headers["private-token"],
      login: loginOf(request),
      body: body === "" ? undefined : JSON.parse(body),
    };
    host.calls.push(call);

    const fault = [...faults].find(({ route }) => route.test(call.route)) ?? {};
    if (!fault.always) faults.delete(fault);
    await fault.before?.();
    if (fault.hangUp === "early") return response.destroy();
    const reply = fault.reply ?? (await answer(call, routes[call.route], host));
    if (fault.hangUp === "late") return response.destroy();
    response.writeHead(reply.status ?? 200, {
      "content-type": "application/json; charset=utf-8",
      ...reply.headers,
    });
    return response.end(JSON.stringify(reply.body));
  }

  async function intercept(request, response) {
    if (isApi(request.url)) {
      await serve(request, response).catch((error) => {
        host.violations.push(String(error));
        response.writeHead(400).end();
      });
    } else {
      // Git takes any of the tokens, under any user name.
      if (host.tokens.includes(loginOf(request)?.password))
        request.headers.authorization = `Basic ${btoa(`${git.username}:${git.password}`)}`;
    }
  }

  const git = await startGitServer({ intercept, anonymous });
  host.tokens.push(git.password);
  return Object.assign(host, {
    url: git.url,
    username: git.username,
    password: git.password,
    close: () => git.close(),
  });
}

function loginOf({ headers }) {
  const [, encoded] = /^Basic (.*)/.exec(headers.authorization ?? "") ?? [];
  const [username, password] = Buffer.from(encoded ?? "", "base64")
    .toString()
    .split(":");
  return encoded && { username, password };
}

function match(routes, line) {
  for (const route of routes) {
    const found = new RegExp(`^${route.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`).exec(line);
    if (found === null) continue;
    const parameters = Object.entries(found.groups ?? {}).map(([name, value]) => [
      name,
      decodeURIComponent(value),
    ]);
    return { route, path: Object.fromEntries(parameters) };
  }
  throw new Error(`no route for ${line}`);
}

/** The page of a list that a query asks for, and the number of the next if there is one. */
export function pageOf(items, query, defaultSize, { maxPageSize }) {
  const size = Math.min(Number(query.per_page ?? defaultSize), maxPageSize);
  const page = Number(query.page ?? 1);
  return {
    items: items.slice((page - 1) * size, page * size),
    next: page * size < items.length ? page + 1 : undefined,
  };
}

export const errorReply = (status, message, more = {}) => ({ status, body: { message, ...more } });
