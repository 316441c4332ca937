import { setMaxListeners } from "node:events";
import { abortable, backoff, childSignal, FairQueue, messageOf, sleep } from "@slipway/async";
import { RateLimitedError } from "@slipway/http";
import { refOf } from "@slipway/resources";
import type { Finds } from "./discover.ts";

/** What a discovery was started for. */
export interface DiscoveryRequest {
  /** Differs for each generation of each Warehouse. */
  readonly revision: string;
  readonly refresh: string | undefined;
}

export type Discovery = DiscoveryRequest &
  (
    | { readonly state: "running" }
    | ({ readonly state: "found" } & Finds)
    | { readonly state: "failed"; readonly message: string; readonly retryAt: number }
  );

export interface Task extends DiscoveryRequest {
  readonly intervalMs: number;
  readonly run: (signal: AbortSignal) => Promise<Finds>;
}

interface Entry {
  discovery: Discovery;
  readonly failures: number;
  readonly cancel: () => void;
}

const RUNNING = { concurrency: 256, perTenant: 32 };
/** Most of a slow discovery is waiting, so it stops counting towards these. */
const STARTING = { concurrency: 16, perTenant: 8 };
const SLOW_AFTER_MS = 2000;
const TIMEOUT_MS = 15 * 60_000;
const RETRY = { firstMs: 1000, maxMs: 300_000 };
const LONGEST_RETRY_AFTER_MS = 3_600_000;

/**
 * Runs discoveries beside the work queue, so that a slow repository holds up nobody, and a changed spec takes
 * effect at once. Namespaces take turns. Losing what is kept here only causes another discovery.
 */
export class Discoveries {
  readonly #entries = new Map<string, Entry>();
  readonly #running = new FairQueue(RUNNING);
  readonly #starting = new FairQueue(STARTING);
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
    const { signal, abort } = childSignal(parent);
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
    this.#inTurn(refOf(key).namespace, task, signal).then(
      (finds) => end({ revision, refresh, state: "found", ...finds }),
      (error: unknown) => {
        const waitMs = Math.max(
          Math.min(backoff(RETRY, entry.failures + 1), task.intervalMs),
          retryAfterOf(error),
        );
        end({ revision, refresh, state: "failed", message: messageOf(error), retryAt: Date.now() + waitMs });
      },
    );
  }

  #inTurn(namespace: string, { run }: Task, cancelled: AbortSignal): Promise<Finds> {
    const discover = async (): Promise<Finds> => {
      const leave = await this.#starting.enter(namespace, cancelled);
      const { signal, abort } = childSignal(cancelled, TIMEOUT_MS);
      setMaxListeners(0, signal);
      void sleep(SLOW_AFTER_MS, signal).then(leave);
      return abortable(run(signal), signal).finally(abort);
    };
    return this.#running.run(namespace, discover, cancelled);
  }
}

function retryAfterOf(error: unknown): number {
  if (error instanceof RateLimitedError) return Math.min(error.retryAfterMs ?? 0, LONGEST_RETRY_AFTER_MS);
  return error instanceof Error ? retryAfterOf(error.cause) : 0;
}
