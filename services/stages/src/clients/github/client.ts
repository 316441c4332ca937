import type { Octokit } from "@octokit/core";
import type { PaginateInterface } from "@octokit/plugin-paginate-rest";
import { type Access, callApi, type HostApi } from "../hosting/api.ts";
import { allowingForLag } from "../hosting/lag.ts";
import { newTokens } from "./new-tokens.ts";

export type GitHub = Octokit & { readonly paginate: PaginateInterface };

const API_VERSION = "2022-11-28";

interface FetchInit {
  readonly method: string;
  readonly headers: Record<string, string>;
  readonly body?: string;
}

/** Its calls fail with `HostUnavailable` or `HostRejection`. It repeats only a call that was refused for a new App token. */
export async function githubClient(baseUrl: string, access: Access): Promise<GitHub> {
  const [{ Octokit }, { paginateRest }] = await Promise.all([
    import("@octokit/core"),
    import("@octokit/plugin-paginate-rest"),
  ]);
  const api: HostApi = { ...access, name: "GitHub", baseUrl };
  const github = new (Octokit.plugin(paginateRest))({
    baseUrl,
    userAgent: "slipway",
    request: { fetch: (url: string, init: FetchInit) => fetchFrom(api, url, init) },
  });
  // Octokit wraps any error from its fetch as a 500, so the original is unwrapped.
  github.hook.error("request", (error) => {
    throw error.cause ?? error;
  });
  return github;
}

async function fetchFrom(api: HostApi, url: string, { method, headers, body }: FetchInit): Promise<Response> {
  const versioned = { ...headers, "x-github-api-version": API_VERSION };
  const { token = "", signal } = api;
  const reply = await allowingForLag(
    () => callApi(api, { method, url, headers: versioned, body }),
    (error) => newTokens.explains(token, error),
    signal,
  );
  newTokens.accepted(token);
  return new Response(reply.body || null, {
    status: reply.status,
    headers: Object.entries(reply.headers).map(([name, value]) => [name, String(value)]),
  });
}
