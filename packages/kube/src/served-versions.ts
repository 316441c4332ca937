import { type Kind, resourceName } from "@slipway/resources";
import type { Call, CallOptions } from "./call.ts";
import { isNotFound, unlessNotFound } from "./errors.ts";
import { apiPath } from "./paths.ts";

type Discover = (
  path: string,
  options: CallOptions,
) => Promise<{ readonly resources?: readonly { readonly name: string }[] }>;

/** Which version of each kind one cluster serves. Discovery runs only after a 404. */
export class ServedVersions {
  readonly #discover: Discover;
  readonly #found = new Map<string, string>();

  constructor(discover: Discover) {
    this.#discover = discover;
  }

  of(kind: Kind): Kind {
    const version = kind.otherVersions && this.#found.get(resourceName(kind));
    return version === undefined ? kind : { ...kind, version };
  }

  /** Sends a request, and once more if it was not found and the cluster turns out to serve another version. */
  async attempt<Reply>(
    kind: Kind,
    request: (served: Kind) => Call,
    send: (call: Call) => Promise<Reply>,
  ): Promise<Reply> {
    const tried = this.of(kind);
    const call = request(tried);
    try {
      return await send(call);
    } catch (error) {
      if (kind.otherVersions === undefined || !isNotFound(error)) throw error;
      const version = await this.#firstServed(kind, { signal: call.signal });
      if (version === undefined || version === tried.version) throw error;
      this.#found.set(resourceName(kind), version);
      return send(request({ ...kind, version }));
    }
  }

  async #firstServed(kind: Kind, options: CallOptions): Promise<string | undefined> {
    for (const version of [kind.version, ...(kind.otherVersions ?? [])]) {
      const api = await this.#discover(apiPath({ ...kind, version }), options).catch(unlessNotFound);
      if (api?.resources?.some(({ name }) => name === kind.plural)) return version;
    }
    return undefined;
  }
}
