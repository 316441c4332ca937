import { messageOf } from "@slipway/async";
import type { Logger } from "@slipway/service";
import { type Host, type KeptData, TerminalError } from "../host/host.ts";
import type { HostState } from "../host/state.ts";

/** Each is undefined if the host cannot tell. */
export interface Facts {
  readonly runningVersion: string | undefined;
  readonly keptData: readonly KeptData[] | undefined;
}

const VERSION_WAIT_MS = 3000;
const VERSION_RETRY_MS = 60_000;

interface Lookup {
  readonly bootId: string;
  version: Promise<string | undefined>;
  retryAt: number;
}

/** What is shown of the host. No stage depends on it, so neither an error nor a slow hook may hold one up. */
export class HostFacts {
  readonly #host: Host;
  readonly #log: Logger;
  #lookup: Lookup | undefined;
  #changed = (): void => {};

  constructor(host: Host, log: Logger) {
    this.#host = host;
    this.#log = log;
  }

  /** Sets the one listener for changes that no pass has made. */
  onChange(listener: () => void): void {
    this.#changed = listener;
  }

  async read({ boot }: HostState): Promise<Facts> {
    if (boot instanceof TerminalError) return { runningVersion: undefined, keptData: undefined };
    if (this.#lookup?.bootId !== boot.id || Date.now() >= this.#lookup.retryAt)
      this.#lookup = this.#lookUpVersion(boot.id);
    return {
      runningVersion: await this.#lookup.version,
      keptData: await this.#host.keptData().catch((error: unknown) => this.#warn("the kept data", error)),
    };
  }

  /** False if nothing has that name. */
  release(name: string): Promise<boolean> {
    return this.#host.releaseKeptData(name).finally(() => this.#changed());
  }

  #lookUpVersion(bootId: string): Lookup {
    const isRetry = this.#lookup?.bootId === bootId;
    let isLate = false;
    const answer = this.#host.runningVersion().then(
      (version) => {
        lookup.version = Promise.resolve(version);
        if (isLate || isRetry) this.#changed();
        return version;
      },
      (error: unknown) => {
        lookup.retryAt = Date.now() + VERSION_RETRY_MS;
        return this.#warn("the running version", error);
      },
    );
    const version = new Promise<string | undefined>((resolve) => {
      const timer = setTimeout(() => {
        isLate = true;
        resolve(undefined);
      }, VERSION_WAIT_MS);
      void answer.then(resolve).finally(() => clearTimeout(timer));
    });
    const lookup: Lookup = { bootId, version, retryAt: Infinity };
    return lookup;
  }

  #warn(what: string, error: unknown): undefined {
    this.#log.warn({ cause: messageOf(error) }, `cannot read ${what}`);
  }
}
