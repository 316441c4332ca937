import type { MeasureRequest } from "../provider-kit/provider.ts";

export function firstMeasurement(conditions: MeasureRequest["conditions"] = {}): MeasureRequest {
  return { conditions, ordinal: 1, now: Date.now(), since: Date.now(), signal: new AbortController().signal };
}
