import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { MAX_PARSED_MIB } from "../hosting/trim-reply.ts";
import { githubClient } from "./client.ts";
import { newTokens } from "./new-tokens.ts";

/** A token must outlast the clone or push that it is handed to. */
const MARGIN_MS = 10 * 60_000;

export interface Installation {
  readonly baseUrl: string;
  /** The App's id or client id. */
  readonly appId: string;
  readonly installationId: number;
  /** In PEM form. */
  readonly privateKey: string;
  /** Limits the token to one repository. */
  readonly repo?: string;
}

/**
 * Gets and caches GitHub App tokens. `@octokit/auth-app` only signs the request. Its own exchange is shared by all
 * concurrent callers with one installation id, whatever their key or host, so one tenant could get another's token.
 */
export class InstallationTokens {
  // Expiry is a wall-clock time.
  readonly #tokens = new LRUCache<string, string>({ max: 10_000, perf: Date, ttlResolution: 0 });

  async get(installation: Installation, signal: AbortSignal): Promise<string> {
    const { baseUrl, appId, installationId, privateKey, repo } = installation;
    // The private key is part of the cache key, because an App's ids are public.
    const key = hash("sha256", JSON.stringify([baseUrl, appId, installationId, privateKey, repo]));
    const cached = this.#tokens.get(key);
    if (cached !== undefined) return cached;

    const { createAppAuth } = await import("@octokit/auth-app");
    const jwt = await createAppAuth({ appId, privateKey })({ type: "app" });
    const github = await githubClient(baseUrl, {
      token: jwt.token,
      account: privateKey,
      maxBytes: MAX_PARSED_MIB << 20,
      signal,
    });
    const { data } = await github.request("POST /app/installations/{installation_id}/access_tokens", {
      installation_id: installationId,
      ...(repo !== undefined && { repositories: [repo] }),
    });
    newTokens.issued(data.token);
    const ttl = Date.parse(data.expires_at) - MARGIN_MS - Date.now();
    if (ttl > 0) this.#tokens.set(key, data.token, { ttl });
    return data.token;
  }

  clear(): void {
    this.#tokens.clear();
  }
}
