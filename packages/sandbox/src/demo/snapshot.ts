import type { KubeClient } from "@slipway/kube";
import {
  AnalysisRun,
  isPodActive,
  isPodReady,
  type Measurement,
  Pod,
  POD_HASH_LABEL,
  Rollout,
} from "@slipway/resources";
import { APP } from "./manifests.ts";

/** The demo's objects at one moment. */
export interface Snapshot {
  readonly rollout: Rollout;
  readonly pods: readonly Pod[];
  /** Of the Rollout's newest version only. */
  readonly runs: readonly AnalysisRun[];
}

export type Outcome =
  | { readonly is: "promoted" }
  | { readonly is: "rolledBack"; readonly onMeasurement: boolean }
  | { readonly is: "inconclusive" };

export async function observe(client: KubeClient, namespace: string): Promise<Snapshot> {
  // Read the Rollout first, so that the runs and pods that explain its state are at least as new.
  const rollout = await client.get(Rollout, { namespace, name: APP });
  if (rollout === undefined) throw new Error(`the Rollout ${APP} has been deleted`);
  const labelSelector = `${POD_HASH_LABEL}=${rollout.status?.currentPodHash ?? ""}`;
  const [pods, runs] = await Promise.all([
    client.list(Pod, { namespace, labelSelector: `app=${APP}` }),
    client.list(AnalysisRun, { namespace, labelSelector }),
  ]);
  return { rollout, pods: pods.filter(isPodActive), runs };
}

/** Until the controller has seen the new spec, the status describes the previous release. */
export function isCurrent({ rollout }: Snapshot): boolean {
  return rollout.status?.observedGeneration === String(rollout.metadata.generation);
}

export function measurementsOf({
  runs,
}: Pick<Snapshot, "runs">): (Measurement & { readonly metric: string })[] {
  return runs
    .flatMap(({ status }) => status?.metricResults ?? [])
    .flatMap(({ name, measurements = [] }) => measurements.map((each) => ({ ...each, metric: name })))
    .filter(({ finishedAt }) => finishedAt !== undefined);
}

/** Undefined while the release is under way. It checks the pods as well as the Rollout's status. */
export function outcomeOf(snapshot: Snapshot): Outcome | undefined {
  const { rollout, pods, runs } = snapshot;
  const { phase, abort, stableRS, currentPodHash, pauseConditions = [] } = rollout.status ?? {};
  if (!isCurrent(snapshot)) return undefined;

  const onlyStableServes =
    pods.length === rollout.spec.replicas &&
    pods.every((pod) => isPodReady(pod) && pod.metadata.labels?.[POD_HASH_LABEL] === stableRS);

  if (abort === true) {
    const onMeasurement =
      runs.some(({ status }) => status?.phase === "Failed") &&
      measurementsOf(snapshot).some(({ phase }) => phase === "Failed");
    return onlyStableServes && stableRS !== currentPodHash ? { is: "rolledBack", onMeasurement } : undefined;
  }
  if (pauseConditions.some(({ reason }) => reason === "InconclusiveAnalysisRun"))
    return { is: "inconclusive" };
  return phase === "Healthy" && stableRS === currentPodHash && onlyStableServes
    ? { is: "promoted" }
    : undefined;
}
