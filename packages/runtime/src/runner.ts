import { abortable, aborted, messageOf, sleep } from "@slipway/async";
import { type Change, SetAsideError } from "@slipway/cluster";
import { isConflict } from "@slipway/kube";
import { keyOf, type KubeObject, refOf } from "@slipway/resources";
import { activeTrace, type Context, inSpan, NO_TRACE } from "@slipway/tracing";
import type { Logger } from "pino";
import { Counter, Gauge, Histogram, type Registry } from "prom-client";
import { drive, type DriverPorts } from "./driver.ts";
import type { Reconciler, Wake } from "./reconciler.ts";
import type { Scope } from "./scope.ts";
import type { Ownership } from "./sharding/ownership.ts";
import { type PassResult, type WakeOptions, WorkQueue } from "./work-queue.ts";

export interface RunnerHost extends DriverPorts {
  readonly scope: Scope;
  readonly ownership: Pick<Ownership, "owns" | "pass" | "onChange">;
  readonly log: Logger;
  readonly metrics: Registry;
}

interface PassMetrics {
  readonly seconds: Histogram;
  readonly errors: Counter;
}

const RETRY = { firstMs: 10, maxMs: 5000 };

/** Registers the wake-up rules and metrics. The function returned reconciles this replica's keys until its signal aborts. */
export function prepareReconcilers(
  reconcilers: readonly Reconciler[],
  host: RunnerHost,
): (signal: AbortSignal) => Promise<void> {
  const common = { labelNames: ["kind"], registers: [host.metrics] };
  const metrics = {
    seconds: new Histogram({
      ...common,
      name: "slipway_pass_seconds",
      help: "How long one pass over a key took.",
    }),
    errors: new Counter({
      ...common,
      name: "slipway_pass_errors_total",
      help: "Passes that failed, conflicts aside.",
    }),
  };
  const runners = reconcilers.map((reconciler) => new Runner(reconciler, host, metrics));
  new Gauge({
    ...common,
    name: "slipway_queue_depth",
    help: "Keys waiting for a pass.",
    collect() {
      this.reset();
      for (const { reconciler, queue } of runners) this.inc({ kind: reconciler.kind.kind }, queue.depth);
    },
  });
  return async (signal) => {
    await Promise.all(runners.map((runner) => runner.run(signal)));
  };
}

class Runner {
  readonly reconciler: Reconciler;
  readonly queue: WorkQueue;
  readonly #host: RunnerHost;
  readonly #metrics: PassMetrics;
  /** Each key's shard key, where that is another. A deleted object's entry lasts until its last pass. */
  readonly #shardKeys = new Map<string, string>();
  readonly #deleted = new Set<string>();
  /** For each key that has had a pass: the signal of that ownership, and whether a pass under it has written. */
  readonly #owned = new Map<string, { readonly signal: AbortSignal; wrote: boolean }>();
  /** The trace of the first change that each waiting key was woken by. */
  readonly #causes = new Map<string, Context>();

  constructor(reconciler: Reconciler, host: RunnerHost, metrics: PassMetrics) {
    this.reconciler = reconciler;
    this.#host = host;
    this.#metrics = metrics;
    const { kind, concurrency, reserve } = reconciler;
    this.queue = new WorkQueue({ concurrency, reserve, retry: RETRY, run: (key) => this.#passIfOwned(key) });
    host.cluster.onChange(kind, (change) => this.#onChange(change));
    reconciler.watch?.(this.#wake);
  }

  async run(signal: AbortSignal): Promise<void> {
    const { cluster, scope, ownership } = this.#host;
    const { kind, dependsOn, whileStale, pollsEarly = false } = this.reconciler;
    const polled = { hold: [], poll: [kind], live: dependsOn }[whileStale];
    const wakeAll = (): void => void this.#wakeAll(signal);
    cluster.onRecovery(dependsOn, wakeAll);
    scope.onChange(wakeAll);
    ownership.onChange((change) => (change === "gained" ? wakeAll() : this.#forgetLost()));
    await Promise.all([
      ...polled.map((each) => cluster.pollWhileStale(each, signal, { early: pollsEarly })),
      aborted(signal).then(() => this.queue.stop()),
    ]);
  }

  readonly #wake: Wake = (key, options) => {
    if (!this.#host.ownership.owns(this.#shardKeyOf(key))) return this.#forgetIfDeleted(key);
    if (!this.#causes.has(key)) this.#causes.set(key, activeTrace());
    this.queue.wake(key, options);
  };

  #onChange(change: Change<KubeObject>): void {
    const { object, after } = change;
    const key = keyOf(object.metadata);
    if (after === undefined && !this.#isSingleton(key)) this.#deleted.add(key);
    else this.#deleted.delete(key);
    if (this.reconciler.wakesOn?.(change) ?? true) this.#wakeObject(object);
  }

  #wakeObject(object: KubeObject, options?: WakeOptions): void {
    const key = keyOf(object.metadata);
    if (this.reconciler.shareOf) this.#shardKeys.set(key, this.reconciler.shareOf(object));
    this.#wake(key, options);
  }

  async #wakeAll(signal: AbortSignal): Promise<void> {
    const { cluster, log } = this.#host;
    const { kind, singleton } = this.reconciler;
    if (singleton !== undefined) return this.#wake(keyOf({ name: singleton }));
    while (!signal.aborted) {
      try {
        for (const object of await abortable(cluster.list(kind), signal))
          this.#wakeObject(object, { routine: this.reconciler.isSettled?.(object) ?? false });
        return;
      } catch (error) {
        if (signal.aborted) return;
        log.warn({ kind: kind.kind, cause: messageOf(error) }, "cannot list the objects to reconcile");
        await sleep(1000, signal);
      }
    }
  }

  async #passIfOwned(key: string): Promise<PassResult> {
    const parent = this.#causes.get(key) ?? NO_TRACE;
    this.#causes.delete(key);
    const wasDeleted = this.#deleted.has(key);
    const span = {
      name: `reconcile ${this.reconciler.kind.kind}`,
      parent,
      attributes: { "slipway.key": key },
    };
    const result = await this.#host.ownership.pass(this.#shardKeyOf(key), (signal) =>
      inSpan(span, () => this.#pass(key, signal)),
    );
    if (wasDeleted) this.#forgetIfDeleted(key);
    return result ?? {};
  }

  async #pass(key: string, signal: AbortSignal): Promise<PassResult> {
    const labels = { kind: this.reconciler.kind.kind };
    const log = this.#host.log.child({ ...labels, key });
    const last = this.#owned.get(key);
    const owned = last?.signal === signal ? last : { signal, wrote: false };
    this.#owned.set(key, owned);
    const stopTimer = this.#metrics.seconds.startTimer(labels);
    try {
      const result = await drive(this.reconciler, { key, signal, log, justGained: !owned.wrote }, this.#host);
      if (result.wrote) owned.wrote = true;
      return result;
    } catch (error) {
      if (isConflict(error) || error instanceof SetAsideError || signal.aborted) {
        log.debug({ cause: messageOf(error) }, "planning again");
      } else {
        this.#metrics.errors.inc(labels);
        log.warn({ err: error }, "the pass failed and will be retried");
      }
      throw error;
    } finally {
      stopTimer();
      // Other objects' changes go on waking a key for a while after its own is gone.
      if (
        !owned.wrote &&
        !this.#isSingleton(key) &&
        !this.#host.cluster.peekAt(this.reconciler.kind, refOf(key))
      )
        this.#owned.delete(key);
    }
  }

  #shardKeyOf(key: string): string {
    return this.reconciler.singleton ?? this.#shardKeys.get(key) ?? key;
  }

  #isSingleton(key: string): boolean {
    return refOf(key).name === this.reconciler.singleton;
  }

  #forgetLost(): void {
    for (const [key, { signal }] of this.#owned) {
      if (!signal.aborted) continue;
      this.#owned.delete(key);
      this.reconciler.forget?.(key);
    }
  }

  #forgetIfDeleted(key: string): void {
    if (!this.#deleted.delete(key)) return;
    this.#shardKeys.delete(key);
    this.#owned.delete(key);
  }
}
