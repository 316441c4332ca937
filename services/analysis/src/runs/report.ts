import type { SecretMasker } from "@slipway/http";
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

const MAX_TEXT_LENGTH = 8192;

/** Masks the secrets in a report's texts, and shortens those that are too long to store. */
export function sanitized(report: Report, masker: SecretMasker): Report {
  // Shortening comes second, since half a secret would no longer be recognised.
  const clean = (text: string): string => shortened(masker.mask(text));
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

function shortened(text: string): string {
  if (text.length <= MAX_TEXT_LENGTH) return text;
  const head = text.slice(0, MAX_TEXT_LENGTH).replace(/[\ud800-\udbff]$/, "");
  return `${head}… (${text.length - head.length} more characters)`;
}
