import type { ClusterView } from "@slipway/cluster";
import type { Result } from "@slipway/expr";
import type { AnalysisRun, Measurement, Metric, Path, Finding, StringMap } from "@slipway/resources";
import type { Offload } from "@slipway/workers/task";
import type { Exchange } from "./http.ts";
import type { Evaluator, MeasureResponse } from "./reply.ts";

/** A source of measurements, which keeps no state. `Config` is its part of a metric's `provider`. */
export interface Provider<Config = unknown> {
  /** The field of `provider` that selects it. A key with a slash is a field of `provider.plugin`. */
  readonly key: string;
  /**
   * Runs in the background, with the args filled in. What it throws becomes an Error measurement.
   * Secrets in its texts are masked afterwards, so it must not cut or re-encode them.
   */
  measure(config: Config, request: MeasureRequest, context: ProviderContext): Promise<MeasureResponse>;
  /** Stored with the metric's first measurement. */
  metadata?(config: Config): StringMap | undefined;
  /** For a provider whose `measure` answers `Running`. */
  tracker?(context: ProviderContext): Tracker;

  /** Checks a config for `slipway lint`, before its args are filled in. `at` names a field of the config. */
  lint?(config: Config, at: (...path: Path) => string): Iterable<Finding>;
  /** The account's Secret, which `slipway lint --cluster` looks for: in the run's namespace if `namespaced`. */
  accountSecret?(config: Config): { name: string; namespaced?: boolean | undefined };
  /** The results that mean "no data", given the fields that the conditions read. Lint warns if one would pass. */
  emptyResults?(fields: readonly (readonly string[])[]): Result[];
  /** It can fail a release without conditions, so lint does not ask for one. */
  readonly conditionsAreOptional?: boolean;
  /** It has no result for conditions to judge. */
  readonly ignoresConditions?: boolean;

  /** It measures at the request's `now`, so a backtest can use it. */
  readonly canBacktest?: boolean;
  /** A `Running` measurement goes on by another call of `measure`, at its `resumeAt`. */
  readonly resumes?: boolean;
  /** `measure` creates an object, so a terminated run waits for the call, and then stops the measurement. */
  readonly createsObjects?: boolean;
  /** Rewrites the metric before its args are filled in. */
  beforeArgs?(metric: Metric, context: ProviderContext): Metric;
}

export interface ProviderContext {
  readonly run: AnalysisRun;
  /** As the status has it, so with no secret in it. */
  readonly metricName: string;
  readonly cluster: ClusterView;
  readonly env: Readonly<Record<string, string | undefined>>;
  /** The namespace of the Secrets that hold the operator's vendor accounts. */
  readonly secretNamespace: string;
  /** Has the value masked in everything that the provider reports, and returns it. */
  readonly markSecret: (secret: string) => string;
}

export interface MeasureRequest {
  /** The same when a measurement is taken again after a restart. */
  readonly ordinal: number;
  /** The time to measure. In a backtest it is in the past. */
  readonly now: number;
  /** When the measurement began. It is before `now` only for a provider that `resumes`. */
  readonly since: number;
  readonly signal: AbortSignal;
  /** Sends HTTP requests under one deadline. */
  readonly exchange: Exchange;
  /** Judges a reply by the metric's conditions, in a worker. */
  readonly evaluate: <Reply>(evaluator: Evaluator<Reply>, reply: Reply) => Promise<MeasureResponse>;
  /** For any other work whose cost the manifest or the reply decides. */
  readonly offload: Offload;
}

/** A pass waits for these calls, so they must be quick. */
export interface Tracker {
  /** Undefined while the measurement has not changed. */
  poll?(measurement: Measurement, signal: AbortSignal): Promise<MeasureResponse | undefined>;
  /** Ends the work, unless it has ended by itself. It may be called again for the same measurement. */
  stop(measurement: Measurement, signal: AbortSignal): Promise<MeasureResponse>;
  /** Removes whatever belongs to the metric and to none of these measurements. */
  prune?(kept: readonly Measurement[], signal: AbortSignal): Promise<void>;
}
