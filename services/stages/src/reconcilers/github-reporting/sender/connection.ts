import { messageOf } from "@slipway/async";
import { type GitHub, githubClient } from "../../../clients/github/client.ts";
import { HostRejection, isRejection } from "../../../clients/hosting/errors.ts";
import { InstallationTokens } from "../../../clients/github/installation-tokens.ts";
import type { ReportingContext } from "../context.ts";

const BETWEEN_WRITES_MS = 1000;

/** A rejection that a retry would not change. A 401 is not one, since the token can be replaced. */
export function isFinal(error: unknown): error is HostRejection {
  return error instanceof HostRejection && error.status !== 401;
}

/** Signs in to the configured host, and spaces writes as GitHub asks. It is for one caller at a time. */
export class Connection {
  readonly #context: ReportingContext;
  readonly #tokens = new InstallationTokens();
  #lastWriteAt = -Infinity;

  constructor(context: ReportingContext) {
    this.#context = context;
  }

  async open(signal: AbortSignal): Promise<GitHub> {
    const { config, sleep } = this.#context;
    const github = await githubClient(config.host.apiUrl, { token: await this.#token(signal), signal });
    github.hook.wrap("request", async (request, options) => {
      const isWrite = options.method !== "GET";
      const waitMs = Math.min(this.#lastWriteAt - Date.now(), 0) + BETWEEN_WRITES_MS;
      if (isWrite && waitMs > 0) await sleep(waitMs, signal);
      signal.throwIfAborted();
      try {
        return await request(options);
      } catch (error) {
        if (isRejection(error, 401)) this.#tokens.clear();
        throw error;
      } finally {
        if (isWrite) this.#lastWriteAt = Date.now();
      }
    });
    return github;
  }

  async #token(signal: AbortSignal): Promise<string> {
    const { host, credentials } = this.#context.config;
    if (credentials.kind === "token") return credentials.token;
    return this.#tokens.get({ ...credentials, baseUrl: host.apiUrl }, signal).catch((error: unknown) => {
      // GitHub rejected the App and not the report, so the report must stay queued.
      throw isFinal(error) ? new Error(`the GitHub App gets no token: ${messageOf(error)}`) : error;
    });
  }
}
