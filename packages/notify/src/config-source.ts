import { backoff, sleep } from "@slipway/async";
import { ApiError, type KubeClient } from "@slipway/kube";
import { ConfigMap, keyOf, NOTIFICATION_CONFIG_MAP, NOTIFICATION_SECRET, Secret } from "@slipway/resources";
import type { Config } from "./config.ts";

/** Long enough for the Events of one step to share a read. */
const FRESH_MS = 2000;
const RETRY = { firstMs: 500, maxMs: 5000 };
const MAX_ATTEMPTS = 6;

/** Reads the ConfigMap and the Secret from the API server. Either may be absent. */
export class ConfigSource {
  readonly #client: Pick<KubeClient, "get">;
  readonly #namespace: string;
  #last: { readonly config: Config; readonly at: number } | undefined;

  constructor(client: Pick<KubeClient, "get">, namespace: string) {
    this.#client = client;
    this.#namespace = namespace;
  }

  /** While the API server is in trouble, the last copy serves: that is when people most want to hear. */
  async read(signal: AbortSignal): Promise<Config> {
    if (this.#last && Date.now() - this.#last.at < FRESH_MS) return this.#last.config;
    for (let attempt = 1; ; attempt++) {
      try {
        return this.#keep(await this.#fetch(signal));
      } catch (error) {
        if (signal.aborted || (error instanceof ApiError && error.status === 403)) throw error;
        if (this.#last) return this.#keep(this.#last.config);
        if (attempt === MAX_ATTEMPTS) throw error;
        await sleep(backoff(RETRY, attempt), signal);
      }
    }
  }

  #keep(config: Config): Config {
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
