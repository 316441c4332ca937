import type { CompletedPhase, StringMap } from "@slipway/resources";

/** What a provider has to say about one measurement. */
export interface Reading {
  readonly phase: CompletedPhase | "Running";
  readonly value?: string;
  readonly message?: string;
  readonly metadata?: StringMap;
  /** Metadata by which the provider finds its work again. It is never redacted, so never make it from args. */
  readonly locator?: StringMap;
  /** With `Running`: when to ask for the same measurement again. */
  readonly resumeAt?: number;
}

/** A reading, with all that it takes to enter it in a run's status. */
export interface Report {
  readonly metricName: string;
  /** Which of the metric's measurements this is, from 1. It keeps a report from being counted twice. */
  readonly ordinal: number;
  readonly startedAt: number;
  readonly readAt: number;
  readonly reading: Reading;
  readonly metricMetadata?: StringMap | undefined;
}
