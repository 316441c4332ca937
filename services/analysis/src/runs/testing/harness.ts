import { EventEmitter, once } from "node:events";
import { jest } from "@jest/globals";
import type { Bus } from "@slipway/bus";
import { ClusterView } from "@slipway/cluster";
import { CACHED_KINDS } from "@slipway/install/kinds";
import type { Event } from "@slipway/kube";
import { AnalysisRun, type AnalysisRunSpec, isCompleted, Job, keyOf } from "@slipway/resources";
import { drive } from "@slipway/runtime";
import type { Logger } from "@slipway/service";
import { inlineWorkers } from "@slipway/workers/testing";
import { Metrics } from "@slipway/service/metrics";
import type { AnalysisContext } from "../../service/context.ts";
import { TASKS } from "../../tasks.ts";
import type { Backlog } from "../backlog.ts";
import { runPorts, runReconciler } from "../index.ts";
import { analysisRun, T0 } from "./builders.ts";
import { MemoryApi } from "./memory-api.ts";

/**
 * The reconciler with one run, whose passes the test makes itself, on a clock that only the test moves.
 * There is no bus, so every read is live. Restore jest's mocks after each test to get the clock back.
 */
export class Harness {
  readonly api = new MemoryApi();
  readonly metrics = new Metrics();
  readonly events: Event[] = [];
  readonly logged: unknown[] = [];
  readonly ref = { namespace: "shop", name: "check" };
  readonly cluster: ClusterView;
  readonly backlog: Backlog;
  now = T0;
  handled = true;

  readonly #wakeUps = new EventEmitter();
  readonly #log: Logger;
  readonly #reconciler: ReturnType<typeof runReconciler>;
  #ownership = new AbortController();

  constructor(spec: Partial<AnalysisRunSpec>) {
    jest.spyOn(Date, "now").mockImplementation(() => this.now);
    const write = (...entry: unknown[]) => void this.logged.push(entry);
    this.#log = {
      debug: write,
      info: write,
      warn: write,
      error: write,
      child: () => this.#log,
    } as unknown as Logger;
    this.cluster = new ClusterView({
      client: this.api.client,
      bus: {} as Bus,
      log: this.#log,
      kinds: CACHED_KINDS.analysis,
    });

    const context = {
      cluster: this.cluster,
      metrics: this.metrics,
      scope: { handles: () => this.handled },
      secretNamespace: "slipway-system",
      ownership: { owns: () => true },
      workers: inlineWorkers(TASKS),
    } as unknown as AnalysisContext;
    const ports = runPorts(context);
    this.backlog = ports.backlog;
    this.#reconciler = runReconciler(context, ports);
    this.#reconciler.watch!(() => this.#wakeUps.emit("wake"));
    this.api.apply(AnalysisRun, this.ref, analysisRun(spec));
  }

  get run(): AnalysisRun {
    return this.api.list(AnalysisRun, "shop")[0]!;
  }

  get result() {
    return this.run.status?.metricResults?.[0];
  }

  get jobs(): Job[] {
    return this.api.list(Job, "shop");
  }

  pass({ justGained = false } = {}) {
    const request = { key: keyOf(this.ref), signal: this.#ownership.signal, log: this.#log, justGained };
    const events = { record: (_run: unknown, event: Event) => void this.events.push(event) };
    return drive(this.#reconciler, request, { cluster: this.cluster, events });
  }

  /** Resolves when a wake-up rule next fires. */
  async woken(): Promise<void> {
    await once(this.#wakeUps, "wake");
  }

  /** Makes passes until the condition holds, moving the clock on only when the run asks to sleep. */
  async until(condition: () => unknown): Promise<void> {
    for (;;) {
      const woken = this.woken();
      const { wakeAt } = await this.pass();
      if (condition()) return;
      if (wakeAt === undefined) await woken;
      else this.now = wakeAt;
    }
  }

  finish(): Promise<void> {
    return this.until(() => isCompleted(this.run.status?.phase));
  }

  terminate(): void {
    this.api.apply(AnalysisRun, this.ref, { spec: { terminate: true } });
  }

  /** Loses the Lease, and gains it again. */
  changeOwner(): void {
    this.#ownership.abort();
    this.#reconciler.forget!(keyOf(this.ref));
    this.#ownership = new AbortController();
  }
}
