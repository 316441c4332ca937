import { createSecureContext, type SecureContextOptions } from "node:tls";
import { ServerCredentials } from "@grpc/grpc-js";
import { messageOf, sleep } from "@slipway/async";
import type { KubeClient } from "@slipway/kube";
import { CLIENT_CA, ConfigMap } from "@slipway/resources";
import type { Logger } from "pino";
import { type HostSettings, readSetting } from "../config.ts";

const RELOAD_MS = 30_000;
const RETRY_MS = 2000;

/** Throws if the settings give no usable certificate. Undefined with `--plaintext`. */
export function serverTls({ plaintext, tlsCertFile, tlsKeyFile }: HostSettings): ServerTls | undefined {
  if (plaintext) return undefined;
  if (tlsCertFile === undefined || tlsKeyFile === undefined)
    throw new Error("give --tls-cert-file and --tls-key-file, or --plaintext where a mesh provides TLS");
  return new ServerTls(() => {
    const pair = {
      cert: readSetting("--tls-cert-file", tlsCertFile),
      key: readSetting("--tls-key-file", tlsKeyFile),
    };
    // Throws for halves that do not match, as they may not while they are being replaced.
    createSecureContext(pair);
    return pair;
  });
}

/** Reloads the certificate as it is renewed, and requests an optional client certificate. */
export class ServerTls extends ServerCredentials {
  readonly #readPair: () => SecureContextOptions;

  constructor(readPair: () => SecureContextOptions) {
    // An empty list trusts nobody, where none would trust the system's roots.
    super({ requestCert: true, rejectUnauthorized: false }, { ...readPair(), ca: [] });
    this.#readPair = readPair;
  }

  /** False if the certificate or the CA could not be read. The previous one then stays in use. */
  async reload(client: KubeClient, log: Logger): Promise<boolean> {
    const update = (part: SecureContextOptions): void =>
      this.updateSecureContextOptions({ ...this._getSecureContextOptions(), ...part });
    try {
      update(this.#readPair());
      const ca = (await client.get(ConfigMap, CLIENT_CA, { timeoutMs: RETRY_MS }))?.data?.[CLIENT_CA.key];
      update({ ca: ca ? [ca] : [] });
      return true;
    } catch (error) {
      log.warn({ cause: messageOf(error) }, "cannot reload the certificate or the cluster's client CA");
      return false;
    }
  }

  async follow(client: KubeClient, log: Logger, signal: AbortSignal, isLoaded: boolean): Promise<void> {
    for (let loaded = isLoaded; ; loaded = await this.reload(client, log)) {
      await sleep(loaded ? RELOAD_MS : RETRY_MS, signal);
      if (signal.aborted) return;
    }
  }

  override _equals(other: ServerCredentials): boolean {
    return this === other;
  }
}
