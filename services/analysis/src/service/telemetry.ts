// Series carry the names and labels that Argo Rollouts gives them, so that its dashboards keep working.
import { isConflict } from "@slipway/kube";
import { type Kind, type KubeObject, namespaceOf, refOf } from "@slipway/resources";
import type { PassReport } from "@slipway/runtime";
import { Counter, Gauge, Histogram, type Registry } from "prom-client";
import type { AnalysisContext } from "./context.ts";
import { shareOf } from "./shard.ts";

export type Labels = Readonly<Record<string, string>>;

interface Sample {
  readonly labels?: Labels;
  readonly value: number;
}

export type TelemetryContext = Pick<AnalysisContext, "metrics"> & {
  readonly cluster: Pick<AnalysisContext["cluster"], "peek" | "peekAt">;
  readonly scope: Pick<AnalysisContext["scope"], "handles">;
  readonly ownership: Pick<AnalysisContext["ownership"], "owns">;
};

const IDENTITY = ["namespace", "name"];

/** The series that each object of one kind has, for as long as it exists and is this replica's. */
export class ObjectSeries<T extends KubeObject> {
  readonly #context: TelemetryContext;
  readonly #kind: Kind<T>;
  readonly #prefix: string;
  readonly #seconds: Histogram;
  readonly #errors: Counter;

  constructor(context: TelemetryContext, kind: Kind<T>, prefix: string) {
    const common = { labelNames: IDENTITY, registers: [context.metrics] };
    this.#context = context;
    this.#kind = kind;
    this.#prefix = prefix;
    this.#seconds = new Histogram({
      ...common,
      name: `${prefix}_reconcile`,
      help: `Seconds that one pass over the ${kind.kind} took.`,
      buckets: [0.01, 0.15, 0.25, 0.5, 1],
    });
    this.#errors = new Counter({
      ...common,
      name: `${prefix}_reconcile_error`,
      help: `Passes over the ${kind.kind} that failed, conflicts aside.`,
    });
  }

  /** A gauge that is computed from the cache at each scrape. `select` chooses the objects that have it. */
  gauge(
    suffix: string,
    help: string,
    labelNames: readonly string[],
    samplesOf: (object: T) => Sample[],
    select = (objects: T[]): T[] => objects,
  ): void {
    const { cluster, metrics } = this.#context;
    const ours = (): T[] => cluster.peek(this.#kind).filter((object) => this.#isOurs(object));
    new Gauge({
      name: `${this.#prefix}_${suffix}`,
      help,
      labelNames: [...IDENTITY, ...labelNames],
      registers: [metrics],
      collect() {
        this.reset();
        for (const object of select(ours())) {
          const identity = { namespace: namespaceOf(object), name: object.metadata.name };
          for (const { labels, value } of samplesOf(object)) this.set({ ...identity, ...labels }, value);
        }
      },
    });
  }

  /** The cached object, unless it has been deleted or handed over. */
  find(key: string): T | undefined {
    const object = this.#context.cluster.peekAt(this.#kind, refOf(key));
    return object && this.#isOurs(object) ? object : undefined;
  }

  #isOurs(object: T): boolean {
    return this.#context.scope.handles(object) && this.#context.ownership.owns(shareOf(object));
  }

  /** For a reconciler's `afterPass`. */
  recordPass({ key, seconds, error }: Omit<PassReport<unknown>, "observed">): void {
    const labels = refOf(key);
    this.#seconds.observe(labels, seconds);
    if (error !== undefined && !isConflict(error)) this.#errors.inc(labels);
    if (this.find(key) === undefined) this.forget(key);
  }

  /** Removes the series of an object that was deleted, or has gone to another replica. */
  forget(key: string): void {
    this.#seconds.remove(refOf(key));
    this.#errors.remove(refOf(key));
  }
}

/** 1 for the current phase, and 0 for each of the others. */
export function byPhase(phases: readonly string[], current: string, labels: Labels = {}): Sample[] {
  return phases.map((phase) => ({ labels: { ...labels, phase }, value: Number(phase === current) }));
}

export function exportVersion(metrics: Registry, version: string): void {
  new Gauge({
    name: "argo_rollouts_controller_info",
    help: "1, labelled with Slipway's version.",
    labelNames: ["version"],
    registers: [metrics],
  }).set({ version }, 1);
}
