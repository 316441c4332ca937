import { retry } from "@slipway/async";
import { ApiError, type KubeClient } from "@slipway/kube";
import { ConfigMap, keyOf, NOTIFICATION_CONFIG_MAP, NOTIFICATION_SECRET, Secret } from "@slipway/resources";
import type { Config } from "./config.ts";

/** Long enough for the Events of one step to share a read. */
const FRESH_MS = 2000;
const RETRY = { backoff: { firstMs: 500, maxMs: 5000 }, maxAttempts: 6 };

/** Reads the ConfigMap and the Secret from the API server. Either may be absent. */
export class ConfigSource {
  readonly #client: Pick<KubeClient, "get">;
  readonly #namespace: string;
  #last: { readonly config: Config; readonly at: number } | undefined;

  constructor(client: Pick<KubeClient, "get">, namespace: string) {
    this.#client = client;
    this.#namespace = namespace;
  }

  /** Falls back to the last copy while the API server is failing, since notifications matter most then. */
  async read(signal: AbortSignal): Promise<Config> {
    if (this.#last && Date.now() - this.#last.at < FRESH_MS) return this.#last.config;
    const isRetryable = (error: unknown): boolean =>
      !signal.aborted && !(error instanceof ApiError && error.status === 403);
    const attempt = (): Promise<Config> =>
      this.#fetch(signal).catch((error: unknown) => {
        if (this.#last && isRetryable(error)) return this.#last.config;
        throw error;
      });
    const config = await retry(attempt, { ...RETRY, isRetryable }, signal);
    this.#last = { config, at: Date.now() };
    return config;
  }

  async #fetch(signal: AbortSignal): Promise<Config> {
    const ref = { namespace: this.#namespace, name: NOTIFICATION_CONFIG_MAP };
    const [configMap, secret] = await Promise.all([
      this.#client.get(ConfigMap, ref, { signal }),
      this.#client.get(Secret, { ...ref, name: NOTIFICATION_SECRET }, { signal }),
    ]);
    const secrets = Object.entries(secret?.data ?? {}).map(
      ([key, value]) => [key, Buffer.from(value, "base64").toString()] as const,
    );
    return { source: keyOf(ref), entries: configMap?.data ?? {}, secrets: new Map(secrets) };
  }
}
