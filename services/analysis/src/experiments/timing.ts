import { tryParseDuration } from "@slipway/expr/duration";
import type { ExperimentSpec } from "@slipway/resources";

export function progressDeadlineSeconds(spec: ExperimentSpec): number {
  return spec.progressDeadlineSeconds ?? 600;
}

export function scaleDownDelaySeconds(spec: ExperimentSpec): number {
  return spec.scaleDownDelaySeconds ?? 30;
}

/** When the duration ends. Undefined if there is none, or it has not begun. */
export function endTime({ duration }: ExperimentSpec, availableAt: string | undefined): number | undefined {
  const length = tryParseDuration(duration ?? "");
  return length === undefined || availableAt === undefined ? undefined : Date.parse(availableAt) + length;
}

/** Until when an Experiment waits, after its duration, for a run that has yet to measure. */
export function evidenceDeadline(spec: ExperimentSpec, availableAt: string | undefined): number | undefined {
  const end = endTime(spec, availableAt);
  return end === undefined ? undefined : end + progressDeadlineSeconds(spec) * 1000;
}
