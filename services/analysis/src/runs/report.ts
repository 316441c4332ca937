import type { StringMap } from "@slipway/resources";
import type { MeasureResponse } from "./provider-kit/provider.ts";

/** A provider's response, with all that is needed to store it in a run's status. */
export interface Report {
  readonly metricName: string;
  /** Which of the metric's measurements this is, from 1. It keeps a report from being counted twice. */
  readonly ordinal: number;
  readonly startedAt: number;
  readonly receivedAt: number;
  readonly response: MeasureResponse;
  readonly metricMetadata?: StringMap | undefined;
}
