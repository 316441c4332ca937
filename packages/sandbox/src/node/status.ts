import { type Container, type ContainerStatus, type Pod, timestamp } from "@slipway/resources";

type PodStatus = NonNullable<Pod["status"]>;
type PodCondition = NonNullable<PodStatus["conditions"]>[number];
type ContainerState = NonNullable<ContainerStatus["state"]>;

/** What the node has given a pod. The pod's status records it, so it survives a restart of the node. */
export interface Placement {
  readonly ip: string;
  readonly startedAt: number;
}

/** The lifecycle state of a pod's containers. */
export type Stage =
  | { readonly is: "waiting"; readonly reason: string }
  | { readonly is: "running"; readonly ready: boolean }
  | { readonly is: "ended"; readonly exitCode: number };

/** The pod's status at a stage. It equals the present one if the pod is there already. */
export function statusAt(stage: Stage, pod: Pod, { ip, startedAt }: Placement, now: number): PodStatus {
  const { spec, status = {} } = pod;
  const startTime = status.startTime ?? timestamp(startedAt);
  const statusOf = (container: Container, its: Stage, finishedAt: string): ContainerStatus => ({
    name: container.name,
    image: container.image ?? "",
    imageID: "",
    restartCount: 0,
    started: its.is === "running",
    ready: its.is === "running" && its.ready,
    state: stateAt(its, startTime, finishedAt),
    lastState: {},
  });
  const initStatusOf = (container: Container): ContainerStatus =>
    container.restartPolicy === "Always"
      ? statusOf(container, stage, timestamp(now))
      : { ...statusOf(container, { is: "ended", exitCode: 0 }, startTime), ready: true };

  return {
    ...status,
    phase: phaseAt(stage, status.phase),
    startTime,
    podIP: ip,
    podIPs: [{ ip }],
    conditions: conditionsAt(stage, pod, timestamp(now)),
    containerStatuses: spec.containers.map((container) => statusOf(container, stage, timestamp(now))),
    ...(spec.initContainers && { initContainerStatuses: spec.initContainers.map(initStatusOf) }),
  };
}

function phaseAt(stage: Stage, present = "Pending"): string {
  switch (stage.is) {
    case "waiting":
      // A pod that has run never goes back to Pending.
      return present;
    case "running":
      return "Running";
    case "ended":
      return stage.exitCode === 0 ? "Succeeded" : "Failed";
  }
}

function stateAt(stage: Stage, startedAt: string, finishedAt: string): ContainerState {
  switch (stage.is) {
    case "waiting":
      return { waiting: { reason: stage.reason, message: "simulated, as the pod's annotation asks" } };
    case "running":
      return { running: { startedAt } };
    case "ended": {
      const { exitCode } = stage;
      return {
        terminated: { exitCode, reason: exitCode === 0 ? "Completed" : "Error", startedAt, finishedAt },
      };
    }
  }
}

/** Keeps the conditions of other writers, and the transition times of those that do not change. */
function conditionsAt(stage: Stage, { spec, status }: Pod, now: string): PodCondition[] {
  const conditions = new Map(status?.conditions?.map((condition) => [condition.type, condition]));
  const set = (type: string, holds: boolean): void => {
    const wanted = holds ? "True" : "False";
    if (conditions.get(type)?.status !== wanted)
      conditions.set(type, { type, status: wanted, lastTransitionTime: now });
  };

  const containersReady = stage.is === "running" && stage.ready;
  const gatesOpen = (spec.readinessGates ?? []).every(
    ({ conditionType }) => conditions.get(conditionType)?.status === "True",
  );
  set("PodScheduled", true);
  set("Initialized", true);
  set("ContainersReady", containersReady);
  set("Ready", containersReady && gatesOpen);
  return [...conditions.values()];
}
