import { isPodReady, type Measurement, type Pod } from "@slipway/resources";
import { isCurrent, measurementsOf, type Snapshot } from "./snapshot.ts";

export type Tone = "plain" | "quiet" | "good" | "bad";

/** One line of the demo's output. */
export interface Line {
  /** The line is printed only if its text differs from the last one printed under this key. */
  readonly key: string;
  readonly topic: string;
  readonly text: string;
  readonly tone: Tone;
}

/** Causes come before their effects, in case several lines are printed at once. */
export function linesOf(snapshot: Snapshot): Line[] {
  if (!isCurrent(snapshot)) return [];
  return [
    ...measurementsOf(snapshot).map((measurement) => measured(measurement.metric, measurement)),
    ...(failure(snapshot) ?? step(snapshot)),
    ...serving(snapshot.pods),
  ];
}

function failure({ rollout: { status = {} } }: Snapshot): Line[] | undefined {
  const { abort = false, phase, message = "" } = status;
  if (!abort && phase !== "Degraded") return undefined;
  return [{ key: "failure", topic: abort ? "aborted" : "degraded", text: message, tone: "bad" }];
}

function step({ rollout: { spec, status = {} } }: Snapshot): Line[] {
  const steps = spec.strategy?.canary?.steps ?? [];
  const { currentStepIndex = 0, stableRS, currentPodHash } = status;
  const current = steps[currentStepIndex];
  if (!stableRS || stableRS === currentPodHash) return [];
  if (current === undefined)
    return [{ key: "step", topic: "promoting", text: "every step has passed", tone: "plain" }];

  const { setWeight, analysis, pause } = current;
  const text = [
    setWeight !== undefined && `give the new version ${setWeight}% of the pods`,
    analysis && `measure its ${analysis.templates?.map((each) => each.templateName).join(", ")}`,
    pause && `hold for ${pause.duration}`,
  ].find((phrase) => typeof phrase === "string");
  const topic = `step ${currentStepIndex + 1}/${steps.length}`;
  return [{ key: "step", topic, text: text ?? JSON.stringify(current), tone: "plain" }];
}

export function measured(metric: string, { phase, value = "", message = "", startedAt }: Measurement): Line {
  const line = { key: `${metric} ${startedAt}`, topic: "measured" };
  if (phase === "Error") return { ...line, text: `${metric}: Error, ${message}`, tone: "bad" };

  const share = Number.parseFloat(value.replace("[", ""));
  if (Number.isNaN(share)) return { ...line, text: `${metric}: no requests seen yet`, tone: "quiet" };
  const text = `${metric} ${(share * 100).toFixed(1)}%: ${phase}`;
  return { ...line, text, tone: phase === "Successful" ? "good" : "bad" };
}

/** Returns nothing while a pod is starting, so that intermediate states are not printed. */
export function serving(pods: readonly Pod[]): Line[] {
  if (pods.length === 0 || !pods.every(isPodReady)) return [];
  const versions = pods.map(versionOf).toSorted();
  const text = [...new Set(versions)]
    .map((version) => `${"●".repeat(versions.filter((each) => each === version).length)} ${version}`)
    .join("   ");
  return [{ key: "pods", topic: "pods", text, tone: "quiet" }];
}

function versionOf({ metadata, spec }: Pod): string {
  return metadata.labels?.["version"] ?? spec.containers[0]?.image?.split(":").at(-1) ?? "";
}
