import { messageOf } from "@slipway/async";
import { appJwt } from "../../clients/github/app.ts";
import { type GitHub, githubClient } from "../../clients/github/client.ts";
import { HostRefusal, isRefusal } from "../../clients/hosting/errors.ts";
import type { Clock } from "./clock.ts";
import type { Credentials, ReportingConfig } from "./config.ts";

const BETWEEN_WRITES_MS = 1000;
const TOKEN_MARGIN_MS = 10 * 60_000;

/** A refusal that asking again would not change. A 401 is not one, since the token can be replaced. */
export function isFinal(error: unknown): error is HostRefusal {
  return error instanceof HostRefusal && error.status !== 401;
}

/** Signs in to the configured host, and spaces writes as GitHub asks. It is for one caller at a time. */
export class Connection {
  readonly #config: ReportingConfig;
  readonly #clock: Clock;
  #issued: { readonly token: string; readonly usableUntil: number } | undefined;
  #lastWriteAt = -Infinity;

  constructor(config: ReportingConfig, clock: Clock) {
    this.#config = config;
    this.#clock = clock;
  }

  async open(signal: AbortSignal): Promise<GitHub> {
    const { host, credentials } = this.#config;
    const token =
      credentials.kind === "token" ? credentials.token : await this.#tokenFor(credentials, signal);
    const github = await githubClient(host.apiUrl, { token, signal });
    github.hook.wrap("request", async (request, options) => {
      const isWrite = options.method !== "GET";
      const waitMs = Math.min(this.#lastWriteAt - this.#clock.now(), 0) + BETWEEN_WRITES_MS;
      if (isWrite && waitMs > 0) await this.#clock.sleep(waitMs, signal);
      signal.throwIfAborted();
      try {
        return await request(options);
      } catch (error) {
        if (isRefusal(error, 401)) this.#issued = undefined;
        throw error;
      } finally {
        if (isWrite) this.#lastWriteAt = this.#clock.now();
      }
    });
    return github;
  }

  async #tokenFor(app: Credentials & { kind: "app" }, signal: AbortSignal): Promise<string> {
    if (this.#issued && this.#clock.now() < this.#issued.usableUntil) return this.#issued.token;
    const access = { token: appJwt(app.id, app.key, Date.now()), account: `reporting ${app.id}`, signal };
    const github = await githubClient(this.#config.host.apiUrl, access);
    const { data } = await github
      .request("POST /app/installations/{installation_id}/access_tokens", {
        installation_id: app.installation,
      })
      .catch((error: unknown) => {
        // This says nothing against the report, which must not be dropped for it.
        throw isFinal(error) ? new Error(`the GitHub App gets no token: ${messageOf(error)}`) : error;
      });
    this.#issued = { token: data.token, usableUntil: Date.parse(data.expires_at) - TOKEN_MARGIN_MS };
    return data.token;
  }
}
