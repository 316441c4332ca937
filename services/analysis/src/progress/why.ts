import { causeSuffix, commandRemedy, type Explanation, siblingSubject } from "@slipway/api/explain";
import {
  byAge,
  isControlledBy,
  isPodActive,
  isPodReady,
  type Pod,
  type ReplicaSet,
} from "@slipway/resources";

/** A container that waits for any other reason will not start by itself. */
const STARTING = ["ContainerCreating", "PodInitializing"];
/** A pod that merely is not ready counts as starting for this long. */
const STARTUP_MS = 120_000;

/** Why the first of these sets that is short of available pods is so. */
export function shortageIn(
  sets: readonly ReplicaSet[],
  pods: readonly Pod[],
  now: number,
): Explanation["part"] {
  const short = sets.find(({ spec, status }) => (status?.availableReplicas ?? 0) < spec.replicas);
  if (short === undefined) return undefined;
  const subject = siblingSubject(short, short.kind, short.metadata.name);

  const rejection = short.status?.conditions?.find(
    ({ type, status }) => type === "ReplicaFailure" && status === "True",
  );
  if (rejection) {
    const look = commandRemedy(
      short,
      ["kubectl", "describe", "replicaset", subject.name],
      "see the refusals",
    );
    return {
      subject,
      state: "Stuck",
      message: `cannot create pods${causeSuffix(rejection.message)}`,
      remedies: [look],
    };
  }
  const unready = pods
    .filter((pod) => isControlledBy(pod, short) && isPodActive(pod) && !isPodReady(pod))
    .toSorted(byAge)
    .map((pod) => explainUnready(pod, now));
  const count = `has ${short.status?.availableReplicas ?? 0} of ${short.spec.replicas} pods available`;
  return (
    unready.find(({ state }) => state === "Stuck") ??
    unready[0] ?? { subject, state: "Moving", message: count }
  );
}

function explainUnready(pod: Pod, now: number): NonNullable<Explanation["part"]> {
  const { name, creationTimestamp } = pod.metadata;
  const error = podErrorOf(pod);
  const unmet = pod.status?.conditions?.find(({ type }) => type === "Ready")?.message;
  return {
    subject: siblingSubject(pod, "Pod", name),
    state: error !== undefined || now - Date.parse(creationTimestamp) > STARTUP_MS ? "Stuck" : "Moving",
    message: `is not ready${causeSuffix(error ?? unmet)}`,
    remedies: [commandRemedy(pod, ["kubectl", "describe", "pod", name], "see its probes and Events")],
  };
}

function podErrorOf({ status = {} }: Pod): string | undefined {
  const { conditions = [], initContainerStatuses = [], containerStatuses = [] } = status;
  const unscheduled = conditions.find(({ type, status }) => type === "PodScheduled" && status === "False");
  if (unscheduled) return `it cannot be scheduled${causeSuffix(unscheduled.message)}`;

  return [...initContainerStatuses, ...containerStatuses].flatMap(
    ({ name, state: { waiting, terminated } = {} }) => {
      if (waiting?.reason && !STARTING.includes(waiting.reason))
        return `container ${name} is in ${waiting.reason}${causeSuffix(waiting.message)}`;
      return terminated?.exitCode ? `container ${name} exited with code ${terminated.exitCode}` : [];
    },
  )[0];
}
