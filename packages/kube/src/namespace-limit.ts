import { FairQueue } from "@slipway/async";
import type { Call } from "./call.ts";

/** A request that takes longer is probably waiting for a webhook, and must not hold up the rest of its namespace. */
const MAX_HOLD_MS = 250;

/** Limits each namespace's requests in flight, so that its bursts wait here and not in the API server. */
export class NamespaceLimit {
  readonly #places: FairQueue;

  constructor(requests: number) {
    this.#places = new FairQueue({ perTenant: requests });
  }

  async run<Reply>({ path, signal }: Call, send: () => Promise<Reply>): Promise<Reply> {
    const namespace = /\/namespaces\/([^/]+)\//.exec(path)?.[1];
    if (namespace === undefined) return send();
    // A call whose signal has aborted goes on, and fails as it would without a limit.
    let leave = await this.#places.enter(namespace, signal).catch(() => undefined);
    const release = (): void => {
      leave?.();
      leave = undefined;
    };
    const timer = setTimeout(release, MAX_HOLD_MS);
    try {
      return await send();
    } finally {
      clearTimeout(timer);
      release();
    }
  }
}
