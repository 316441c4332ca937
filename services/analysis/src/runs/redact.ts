import { SecretMasker } from "@slipway/http";
import type { StringMap } from "@slipway/resources";
import type { Report } from "./report.ts";

const MAX_TEXT_LENGTH = 8192;

/** A report that is fit to store: no secret shows in it, and none of its texts is too long. */
export function redacted(report: Report, secrets: Iterable<string>): Report {
  const masker = new SecretMasker([...secrets]);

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
