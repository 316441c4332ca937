import { abortable, aborted, messageOf, sleep } from "@slipway/async";
import type { Change } from "@slipway/cluster";
import { isConflict } from "@slipway/kube";
import { keyOf, type KubeObject, refOf } from "@slipway/resources";
import { activeTrace, type Context, inSpan, NO_TRACE } from "@slipway/tracing";
import type { Logger } from "pino";
import { Counter, Gauge, Histogram, type Registry } from "prom-client";
import type { Controller } from "./controller.ts";
import { drive, type DriverPorts } from "./driver.ts";
import type { Reconciler, Wake } from "./reconciler.ts";
import type { Scope } from "./scope.ts";
import type { Ownership } from "./sharding/ownership.ts";
import { type PassResult, type WakeOptions, WorkQueue } from "./work-queue.ts";

export interface ControllerHost extends DriverPorts {
  readonly scope: Scope;
  readonly ownership: Pick<Ownership, "owns" | "pass" | "onChange">;
  readonly log: Logger;
  readonly metrics: Registry;
}

interface Measures {
  readonly seconds: Histogram;
  readonly errors: Counter;
}

const RETRY = { firstMs: 10, maxMs: 5000 };

/** Wires the controllers up. The function returned runs them, on this replica's keys, until its signal aborts. */
export function prepareControllers(
  controllers: readonly (Controller | Reconciler)[],
  host: ControllerHost,
): (signal: AbortSignal) => Promise<void> {
  const common = { labelNames: ["kind"], registers: [host.metrics] };
  const measures = {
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
  const runners = controllers.map((controller) => new Runner(adapted(controller, host), host, measures));
  new Gauge({
    ...common,
    name: "slipway_queue_depth",
    help: "Keys waiting for a pass.",
    collect() {
      this.reset();
      for (const { controller, queue } of runners) this.inc({ kind: controller.kind.kind }, queue.depth);
    },
  });
  return async (signal) => {
    await Promise.all(runners.map((runner) => runner.run(signal)));
  };
}

function adapted(each: Controller | Reconciler, host: ControllerHost): Controller {
  if ("reconcile" in each) return each;
  return {
    ...each,
    worksWithoutBus: each.whileStale === "poll",
    watch: (wake) => each.watch?.(wake),
    reconcile: (key, pass) => drive(each, { ...pass, key }, host),
  };
}

class Runner {
  readonly controller: Controller;
  readonly queue: WorkQueue;
  readonly #host: ControllerHost;
  readonly #measures: Measures;
  /** For the keys that are shared out by another. A deleted object's entry lasts until its last pass. */
  readonly #shares = new Map<string, string>();
  readonly #deleted = new Set<string>();
  /** The keys that have had a pass in a term that lasts. */
  readonly #visits = new Map<string, { readonly term: AbortSignal; wrote: boolean }>();
  /** The trace of the first change that each waiting key was woken by. */
  readonly #causes = new Map<string, Context>();

  constructor(controller: Controller, host: ControllerHost, measures: Measures) {
    this.controller = controller;
    this.#host = host;
    this.#measures = measures;
    const { kind, concurrency } = controller;
    this.queue = new WorkQueue({ concurrency, retry: RETRY, run: (key) => this.#passIfOurs(key) });
    host.cluster.onChange(kind, (change) => this.#hear(change));
    controller.watch(this.#wake);
  }

  async run(signal: AbortSignal): Promise<void> {
    const { cluster, scope, ownership } = this.#host;
    const { kind, dependsOn, worksWithoutBus, whileStale } = this.controller;
    const polled = whileStale === "live" ? dependsOn : worksWithoutBus ? [kind] : [];
    const wakeAll = (): void => void this.#wakeAll(signal);
    cluster.onRecovery(dependsOn, wakeAll);
    scope.onChange(wakeAll);
    ownership.onChange((change) => (change === "gained" ? wakeAll() : this.#forgetLost()));
    await Promise.all([
      ...polled.map((each) => cluster.pollWhileStale(each, signal)),
      aborted(signal).then(() => this.queue.stop()),
    ]);
  }

  readonly #wake: Wake = (key, options) => {
    if (!this.#host.ownership.owns(this.#shareOf(key))) return this.#buryIfDeleted(key);
    if (!this.#causes.has(key)) this.#causes.set(key, activeTrace());
    this.queue.wake(key, options);
  };

  #hear(change: Change<KubeObject>): void {
    const { object, after } = change;
    const key = keyOf(object.metadata);
    if (after === undefined && !this.#isSingleton(key)) this.#deleted.add(key);
    else this.#deleted.delete(key);
    if (this.controller.wakesOn?.(change) ?? true) this.#wakeObject(object);
  }

  #wakeObject(object: KubeObject, options?: WakeOptions): void {
    const key = keyOf(object.metadata);
    if (this.controller.shareOf) this.#shares.set(key, this.controller.shareOf(object));
    this.#wake(key, options);
  }

  async #wakeAll(signal: AbortSignal): Promise<void> {
    const { cluster, log } = this.#host;
    const { kind, singleton } = this.controller;
    if (singleton !== undefined) return this.#wake(keyOf({ name: singleton }));
    while (!signal.aborted) {
      try {
        for (const object of await abortable(cluster.list(kind), signal))
          this.#wakeObject(object, { routine: this.controller.isSettled?.(object) ?? false });
        return;
      } catch (error) {
        if (signal.aborted) return;
        log.warn({ kind: kind.kind, cause: messageOf(error) }, "cannot list the objects to reconcile");
        await sleep(1000, signal);
      }
    }
  }

  async #passIfOurs(key: string): Promise<PassResult> {
    const parent = this.#causes.get(key) ?? NO_TRACE;
    this.#causes.delete(key);
    const wasDeleted = this.#deleted.has(key);
    const span = {
      name: `reconcile ${this.controller.kind.kind}`,
      parent,
      attributes: { "slipway.key": key },
    };
    const result = await this.#host.ownership.pass(this.#shareOf(key), (term) =>
      inSpan(span, () => this.#pass(key, term)),
    );
    if (wasDeleted) this.#buryIfDeleted(key);
    return result ?? {};
  }

  async #pass(key: string, term: AbortSignal): Promise<PassResult> {
    const labels = { kind: this.controller.kind.kind };
    const log = this.#host.log.child({ ...labels, key });
    const last = this.#visits.get(key);
    const visit = last?.term === term ? last : { term, wrote: false };
    this.#visits.set(key, visit);
    const stopTimer = this.#measures.seconds.startTimer(labels);
    try {
      const result = await this.controller.reconcile(key, { signal: term, log, justGained: !visit.wrote });
      if (result.wrote) visit.wrote = true;
      return result;
    } catch (error) {
      if (isConflict(error) || term.aborted) {
        log.debug({ cause: messageOf(error) }, "planning again");
      } else {
        this.#measures.errors.inc(labels);
        log.warn({ err: error }, "the pass failed and will be retried");
      }
      throw error;
    } finally {
      stopTimer();
      // Other objects' changes go on waking a key for a while after its own is gone.
      if (
        !visit.wrote &&
        !this.#isSingleton(key) &&
        !this.#host.cluster.peekAt(this.controller.kind, refOf(key))
      )
        this.#visits.delete(key);
    }
  }

  #shareOf(key: string): string {
    return this.controller.singleton ?? this.#shares.get(key) ?? key;
  }

  #isSingleton(key: string): boolean {
    return refOf(key).name === this.controller.singleton;
  }

  #forgetLost(): void {
    for (const [key, { term }] of this.#visits) {
      if (!term.aborted) continue;
      this.#visits.delete(key);
      this.controller.forget?.(key);
    }
  }

  #buryIfDeleted(key: string): void {
    if (!this.#deleted.delete(key)) return;
    this.#shares.delete(key);
    this.#visits.delete(key);
  }
}
