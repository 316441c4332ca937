import { spellingsOf } from "@slipway/http";
import type { StringMap } from "@slipway/resources";
import type { Report } from "./report.ts";
import { formatJson } from "./provider-kit/format.ts";

const MASK = "*****";
const MAX_TEXT_LENGTH = 8192;

/** A report that is fit to store: no secret shows in it, and none of its texts is too long. */
export function redacted(report: Report, secrets: Iterable<string>): Report {
  const spellings = [...new Set([...secrets].flatMap(spellingsInResults))]
    .filter((spelling) => spelling !== "")
    .sort((a, b) => b.length - a.length);

  // Shortening comes second, since half a secret would no longer be recognised.
  const clean = (text: string): string =>
    shortened(spellings.reduce((masked, spelling) => masked.replaceAll(spelling, MASK), text));
  const cleanMap = (map: StringMap, cleanKey = (key: string): string => key): StringMap =>
    Object.fromEntries(Object.entries(map).map(([key, text]) => [cleanKey(key), clean(text)]));

  const { value, message, metadata } = report.reading;
  return {
    ...report,
    metricMetadata: report.metricMetadata && cleanMap(report.metricMetadata),
    reading: {
      ...report.reading,
      ...(value !== undefined && { value: clean(value) }),
      ...(message !== undefined && { message: clean(message) }),
      // A user's own provider chooses the keys too.
      ...(metadata !== undefined && { metadata: cleanMap(metadata, clean) }),
    },
  };
}

function spellingsInResults(secret: string): string[] {
  return [...spellingsOf(secret), ...[secret, secret.trim()].map((text) => formatJson(text).slice(1, -1))];
}

function shortened(text: string): string {
  if (text.length <= MAX_TEXT_LENGTH) return text;
  const head = text.slice(0, MAX_TEXT_LENGTH).replace(/[\ud800-\udbff]$/, "");
  return `${head}… (${text.length - head.length} more characters)`;
}
