import type { LabelsAndAnnotations } from "@slipway/resources";
import type { ValidationError } from "../../pod-template/index.ts";

/** Checks are generators, so that each can assume that the earlier ones found no error. */
export type ValidationErrors = Generator<ValidationError, void>;

export function invalid(field: string, value: unknown, detail: string): ValidationError {
  return { field, value, detail };
}

export function missing(field: string, detail = `Rollout has missing field '.${field}'`): ValidationError {
  return { field, detail };
}

export function* negatives(
  path: string,
  counts: Readonly<Record<string, number | undefined>>,
): ValidationErrors {
  for (const [key, count = 0] of Object.entries(counts)) {
    if (count < 0) yield invalid(`${path}.${key}`, count, "must be greater than or equal to 0");
  }
}

const LABEL_KEY = /^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?\/)?[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?$/;
const LABEL_VALUE = /^([A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?)?$/;

export function* labelErrors(field: string, key: string, values: readonly string[]): ValidationErrors {
  if (!LABEL_KEY.test(key)) yield invalid(field, key, "is not a valid label key");
  for (const value of values)
    if (!LABEL_VALUE.test(value)) yield invalid(field, value, "is not a valid label value");
}

/** The API server would reject bad labels only when they are first used, which may be in the middle of an update. */
export function* metadataErrors(
  path: string,
  { labels = {}, annotations = {} }: LabelsAndAnnotations = {},
): ValidationErrors {
  for (const [key, value] of Object.entries(labels)) yield* labelErrors(`${path}.labels`, key, [value]);
  for (const key of Object.keys(annotations)) {
    if (!LABEL_KEY.test(key.toLowerCase()))
      yield invalid(`${path}.annotations`, key, "is not a valid annotation key");
  }
}
