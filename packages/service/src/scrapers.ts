import { createHash } from "node:crypto";
import { TokenBucket } from "@slipway/async";
import type { KubeClient } from "@slipway/kube";
import { LRUCache } from "lru-cache";

/** The HTTP status for a request for the metrics. */
export type ScrapeStatus = 200 | 401 | 403 | 429;

const TRUSTED_FOR_MS = 60_000;
/** Well within a scrape's own deadline. */
const REVIEW_TIMEOUT_MS = 2000;
/** So that a stranger cannot flood the API server through this port. */
const NEW_TOKENS = { perSecond: 5, burst: 20 };

/** Who may read the metrics, which name every namespace's objects: whoever may `get` the URL /metrics by RBAC. */
export class Scrapers {
  readonly #client: KubeClient;
  readonly #allowedAt = new LRUCache<string, number>({ max: 100 });
  readonly #newTokens = new TokenBucket(NEW_TOKENS);

  constructor(client: KubeClient) {
    this.#client = client;
  }

  /** Throws if the API server cannot be asked about a new token. */
  async statusFor(authorization: string | undefined, now = performance.now()): Promise<ScrapeStatus> {
    const [, token] = /^Bearer +(\S+)$/i.exec(authorization ?? "") ?? [];
    if (token === undefined) return 401;
    const digest = createHash("sha256").update(token).digest("base64");
    const allowedAt = this.#allowedAt.get(digest);
    if (allowedAt === undefined && !this.#newTokens.take(now)) return 429;
    if (allowedAt !== undefined && now - allowedAt < TRUSTED_FOR_MS) return 200;

    const status = await this.#review(token).catch((error: unknown) => {
      if (allowedAt === undefined) throw error;
      // The metrics matter most while the API server is down.
      return 200 as const;
    });
    if (status === 200) this.#allowedAt.set(digest, now);
    else this.#allowedAt.delete(digest);
    return status;
  }

  async #review(token: string): Promise<ScrapeStatus> {
    const { authenticated, user } = await this.#ask<{ authenticated?: boolean; user?: { username: string } }>(
      "/apis/authentication.k8s.io/v1/tokenreviews",
      { token },
    );
    if (!authenticated || user === undefined) return 401;
    const { username, ...identity } = user;
    const { allowed } = await this.#ask<{ allowed: boolean }>(
      "/apis/authorization.k8s.io/v1/subjectaccessreviews",
      {
        ...identity,
        user: username,
        nonResourceAttributes: { verb: "get", path: "/metrics" },
      },
    );
    return allowed ? 200 : 403;
  }

  async #ask<T>(path: string, spec: object): Promise<T> {
    const call = { method: "POST", path, body: { spec }, timeoutMs: REVIEW_TIMEOUT_MS } as const;
    return (await this.#client.call<{ status: T }>(call)).status;
  }
}
