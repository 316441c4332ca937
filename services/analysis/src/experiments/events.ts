import type { Event } from "@slipway/kube";
import type { ExperimentStatus, ReplicaSet } from "@slipway/resources";

const WARNING_PHASES = new Set(["Inconclusive", "Error", "Failed"]);

export function normal(reason: string, message: string): Event {
  return { type: "Normal", reason, message };
}

export function scaled({ metadata, spec }: ReplicaSet, size: number): Event {
  const direction = size > spec.replicas ? "up" : "down";
  return normal(
    "ScalingReplicaSet",
    `Scaled ${direction} ReplicaSet ${metadata.name} from ${spec.replicas} to ${size}`,
  );
}

export function runCreated(analysis: string): Event {
  return normal("AnalysisRunPending", `AnalysisRun '${analysis}' transitioned from  -> Pending`);
}

/** One Event for each template, run and Experiment whose phase differs between the two. */
export function transitions(before: ExperimentStatus, after: ExperimentStatus): Event[] {
  const templates = (after.templateStatuses ?? []).flatMap(({ name, status, message }) => {
    const from = before.templateStatuses?.find((other) => other.name === name)?.status;
    return transition({ kind: "Template", name, from, to: status, message });
  });
  const runs = (after.analysisRuns ?? []).flatMap(({ name, phase, message }) => {
    const from = before.analysisRuns?.find((other) => other.name === name)?.phase;
    // A run is Pending from when its name is chosen, but that Event waits until the run exists.
    return phase === "Pending" ? [] : transition({ kind: "AnalysisRun", name, from, to: phase, message });
  });
  return [...templates, ...runs, ...transition({ kind: "Experiment", from: before.phase, to: after.phase })];
}

interface Transition {
  readonly kind: string;
  readonly name?: string;
  readonly from: string | undefined;
  readonly to: string | undefined;
  readonly message?: string | undefined;
}

function transition({ kind, name, from = "", to, message }: Transition): Event[] {
  if (!to || to === from) return [];
  const subject = name === undefined ? kind : `${kind} '${name}'`;
  const cause = message ? `: ${message}` : "";
  return [
    {
      type: WARNING_PHASES.has(to) ? "Warning" : "Normal",
      reason: kind + to,
      message: `${subject} transitioned from ${from} -> ${to}${cause}`,
    },
  ];
}
