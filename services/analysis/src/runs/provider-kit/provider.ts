import type { ClusterView } from "@slipway/cluster";
import type { AnalysisRun, Measurement, Metric, StringMap } from "@slipway/resources";
import type { Reading } from "../report.ts";

/** What a provider is made from, besides its own part of the metric. */
export interface Surroundings {
  readonly run: AnalysisRun;
  /** As the status has it, so with no secret in it. */
  readonly metricName: string;
  readonly cluster: ClusterView;
  readonly env: Readonly<Record<string, string | undefined>>;
  /** Where the Secrets are that hold the operator's accounts with vendors. */
  readonly secretNamespace: string;
  /** Returns the value, which from now on is redacted like an arg from a Secret. */
  readonly conceal: (secret: string) => string;
}

export interface MeasureRequest {
  readonly conditions: Pick<Metric, "successCondition" | "failureCondition">;
  /** The same when a measurement is taken again after a restart. */
  readonly ordinal: number;
  /** The moment to measure, which in a backtest is long past. */
  readonly now: number;
  /** When the measurement began. Before `now` only for a provider that takes several looks. */
  readonly since: number;
  readonly signal: AbortSignal;
}

/**
 * One metric's source of measurements. It is made anew for each use and keeps nothing. What it throws becomes
 * an Error measurement. Its texts are redacted afterwards, so it must not cut or re-encode them.
 */
export interface Provider {
  /** Stored with the metric's first measurement. */
  readonly metadata?: StringMap | undefined;

  /** Runs in the background, and may take as long as the metric's timeout. */
  measure(request: MeasureRequest): Promise<Reading>;

  /** For a provider whose `measure` answers `Running`. A pass waits for these calls, so they must be quick. */
  readonly tracker?: Tracker;
}

export interface Tracker {
  /** Undefined while there is nothing new to say. */
  follow(measurement: Measurement, signal: AbortSignal): Promise<Reading | undefined>;
  /** Ends the work, unless it has ended by itself. It may be called again for the same measurement. */
  stop(measurement: Measurement, signal: AbortSignal): Promise<Reading>;
  /** Removes whatever belongs to the metric and to none of these measurements. */
  prune(kept: readonly Measurement[], signal: AbortSignal): Promise<void>;
}
