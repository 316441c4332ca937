import type { SecretMasker } from "@slipway/http";
import type { StringMap } from "@slipway/resources";
import type { MeasureResponse } from "./provider-kit/reply.ts";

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

export const MAX_TEXT_LENGTH = 8192;

/** Masks the secrets in a report's texts, and shortens those that are too long to store. */
export function sanitized(report: Report, masker: SecretMasker, maxLength = MAX_TEXT_LENGTH): Report {
  const clean = (text: string): string => masker.mask(text, maxLength);
  const cleanMap = (map: StringMap, cleanKey = (key: string): string => key): StringMap =>
    Object.fromEntries(Object.entries(map).map(([key, text]) => [cleanKey(key), clean(text)]));

  const { value, message, metadata } = report.response;
  return {
    ...report,
    metricMetadata: report.metricMetadata && cleanMap(report.metricMetadata),
    response: {
      ...report.response,
      ...(value !== undefined && { value: clean(value) }),
      ...(message !== undefined && { message: clean(message) }),
      // A user's own provider chooses the keys too.
      ...(metadata !== undefined && { metadata: cleanMap(metadata, clean) }),
    },
  };
}
