import { setMaxListeners } from "node:events";
import { abortable, backoff, childSignal, messageOf, sleep } from "@slipway/async";
import { RateLimitedError } from "@slipway/http";
import type { DiscoveredArtifacts } from "@slipway/resources";
import pLimit from "p-limit";

/** What a discovery was started for. */
export interface DiscoveryRequest {
  /** Differs for each generation of each Warehouse. */
  readonly revision: string;
  readonly refresh: string | undefined;
}

export type Discovery = DiscoveryRequest &
  (
    | { readonly state: "running" }
    | { readonly state: "found"; readonly artifacts: DiscoveredArtifacts }
    | { readonly state: "failed"; readonly message: string; readonly retryAt: number }
  );

export interface Task extends DiscoveryRequest {
  readonly intervalMs: number;
  readonly run: (signal: AbortSignal) => Promise<DiscoveredArtifacts>;
}

interface Entry {
  discovery: Discovery;
  readonly failures: number;
  readonly cancel: () => void;
}

const STARTING_AT_ONCE = 16;
const SLOW_AFTER_MS = 2000;
const TIMEOUT_MS = 15 * 60_000;
const RETRY = { firstMs: 1000, maxMs: 300_000 };
const LONGEST_RETRY_AFTER_MS = 3_600_000;

/**
 * Runs discoveries beside the work queue, so that a slow repository holds up nobody, and a changed spec takes
 * effect at once. Losing what is kept here only causes another discovery.
 */
export class Discoveries {
  readonly #entries = new Map<string, Entry>();
  readonly #slots = pLimit(STARTING_AT_ONCE);
  readonly #onEnd: (key: string) => void;

  constructor(onEnd: (key: string) => void) {
    this.#onEnd = onEnd;
  }

  /** Cancels one that was for another revision. */
  latest(key: string, revision: string): Discovery | undefined {
    if (this.#entries.get(key)?.discovery.revision !== revision) this.forget(key);
    return this.#entries.get(key)?.discovery;
  }

  forget(key: string): void {
    this.#entries.get(key)?.cancel();
    this.#entries.delete(key);
  }

  /** For finds that cannot be stored. Kept as they are, they would be tried for ever, and nothing newer looked for. */
  reject(key: string, message: string): void {
    const entry = this.#entries.get(key);
    if (entry === undefined) return;
    const { revision, refresh } = entry.discovery;
    entry.discovery = { revision, refresh, state: "failed", message, retryAt: Date.now() + RETRY.maxMs };
    this.#onEnd(key);
  }

  start(key: string, task: Task, parent: AbortSignal): void {
    const { revision, refresh } = task;
    const last = this.#entries.get(key);
    const { signal, abort } = childSignal(parent, TIMEOUT_MS);
    setMaxListeners(0, signal);
    const entry: Entry = {
      discovery: { revision, refresh, state: "running" },
      failures: last?.discovery.state === "failed" ? last.failures + 1 : 0,
      cancel: abort,
    };
    this.#entries.set(key, entry);

    const end = (discovery: Discovery): void => {
      abort();
      entry.discovery = discovery;
      if (this.#entries.get(key) !== entry) return;
      if (parent.aborted) this.#entries.delete(key);
      this.#onEnd(key);
    };
    this.#inTurn(task, signal).then(
      (artifacts) => end({ revision, refresh, state: "found", artifacts }),
      (error: unknown) => {
        const waitMs = Math.max(
          Math.min(backoff(RETRY, entry.failures + 1), task.intervalMs),
          retryAfterOf(error),
        );
        end({ revision, refresh, state: "failed", message: messageOf(error), retryAt: Date.now() + waitMs });
      },
    );
  }

  /** A discovery gives up its slot when it ends or proves slow. */
  async #inTurn({ run }: Task, signal: AbortSignal): Promise<DiscoveredArtifacts> {
    await new Promise<void>((admit) => {
      void this.#slots(() => {
        admit();
        return sleep(SLOW_AFTER_MS, signal);
      });
    });
    signal.throwIfAborted();
    return abortable(run(signal), signal);
  }
}

function retryAfterOf(error: unknown): number {
  if (error instanceof RateLimitedError) return Math.min(error.retryAfterMs ?? 0, LONGEST_RETRY_AFTER_MS);
  return error instanceof Error ? retryAfterOf(error.cause) : 0;
}
