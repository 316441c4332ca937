// Series carry the names and labels that Argo Rollouts gives them, so that its dashboards keep working.
import { isConflict } from "@slipway/kube";
import { type Kind, type KubeObject, namespaceOf, refOf } from "@slipway/resources";
import type { PassReport } from "@slipway/runtime";
import type { Labels } from "@slipway/service";
import { Counter, Gauge, type Registry } from "prom-client";
import type { AnalysisContext } from "./context.ts";
import { shareOf } from "./shard.ts";

interface Sample {
  readonly labels?: Labels;
  readonly value: number;
}

export type TelemetryContext = Pick<AnalysisContext, "metrics"> & {
  readonly cluster: Pick<AnalysisContext["cluster"], "peek" | "peekAt">;
  readonly scope: Pick<AnalysisContext["scope"], "handles">;
  readonly ownership: Pick<AnalysisContext["ownership"], "owns">;
};

/** How many passes took at most each of `PASS_SECONDS`, and then their time in all. */
type Passes = number[];

const PASS_SECONDS = [0.01, 0.15, 0.25, 0.5, 1, Infinity];

/** The series that each object of one kind has, for as long as it exists and is this replica's. */
export class ObjectSeries<T extends KubeObject> {
  readonly #context: TelemetryContext;
  readonly #kind: Kind<T>;
  readonly #prefix: string;
  readonly #passes = new Map<string, Passes>();
  readonly #errors: Counter;

  constructor(context: TelemetryContext, kind: Kind<T>, prefix: string) {
    this.#context = context;
    this.#kind = kind;
    this.#prefix = prefix;
    context.metrics.stream({
      name: `${prefix}_reconcile`,
      help: `Seconds that one pass over the ${kind.kind} took.`,
      type: "histogram",
      samples: () => histogramOf(this.#passes),
    });
    this.#errors = new Counter({
      labelNames: ["namespace", "name"],
      registers: [context.metrics],
      name: `${prefix}_reconcile_error`,
      help: `Passes over the ${kind.kind} that failed, conflicts aside.`,
    });
  }

  /** A gauge that is computed from the cache at each scrape. `select` chooses the objects that have it. */
  gauge(
    suffix: string,
    help: string,
    samplesOf: (object: T) => Sample[],
    select = (objects: T[]): T[] => objects,
  ): void {
    const { cluster, metrics } = this.#context;
    const ours = (): T[] => cluster.peek(this.#kind).filter((object) => this.#isOurs(object));
    metrics.stream({
      name: `${this.#prefix}_${suffix}`,
      help,
      type: "gauge",
      *samples() {
        for (const object of select(ours())) {
          const [namespace, { name }] = [namespaceOf(object), object.metadata];
          for (const { labels, value } of distinct(samplesOf(object)))
            yield { labels: { namespace, name, ...labels }, value };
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
    const passes = this.#passes.get(key) ?? [];
    const added = [...PASS_SECONDS.map((most) => Number(seconds <= most)), seconds];
    this.#passes.set(
      key,
      added.map((each, index) => each + (passes[index] ?? 0)),
    );
    if (error !== undefined && !isConflict(error)) this.#errors.inc(refOf(key));
    if (this.find(key) === undefined) this.forget(key);
  }

  /** Removes the series of an object that was deleted, or has gone to another replica. */
  forget(key: string): void {
    this.#passes.delete(key);
    this.#errors.remove(refOf(key));
  }
}

/** An invalid run can have two metrics of one name. */
function distinct(samples: readonly Sample[]): Iterable<Sample> {
  return new Map(samples.map((sample) => [JSON.stringify(sample.labels), sample])).values();
}

function* histogramOf(
  passesByKey: ReadonlyMap<string, Passes>,
): Generator<Required<Sample> & { suffix: string }> {
  for (const [key, passes] of new Map(passesByKey)) {
    const labels = refOf(key);
    for (const [index, most] of PASS_SECONDS.entries()) {
      const le = most === Infinity ? "+Inf" : String(most);
      yield { suffix: "_bucket", labels: { le, ...labels }, value: passes[index] ?? 0 };
    }
    yield { suffix: "_sum", labels, value: passes.at(-1) ?? 0 };
    yield { suffix: "_count", labels, value: passes.at(-2) ?? 0 };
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
