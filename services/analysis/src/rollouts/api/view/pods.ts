import type { Pod as PodView } from "@slipway/api/analysis";
import { byAge, type ContainerStatus, isDeleting, isPodReady, type Pod } from "@slipway/resources";

const MAX_PODS = 100;

/** Those that are not ready come first, so that the limit never hides them. */
export function podViews(pods: readonly Pod[]): PodView[] {
  return pods
    .toSorted((a, b) => Number(isServing(a)) - Number(isServing(b)) || byAge(a, b))
    .slice(0, MAX_PODS)
    .map(podView);
}

function podView(pod: Pod): PodView {
  const { initContainerStatuses = [], containerStatuses = [] } = pod.status ?? {};
  return {
    name: pod.metadata.name,
    status: statusOf(pod),
    ready: isServing(pod),
    restarts: [...initContainerStatuses, ...containerStatuses].reduce(
      (sum, each) => sum + each.restartCount,
      0,
    ),
    createdAt: new Date(pod.metadata.creationTimestamp),
  };
}

function isServing(pod: Pod): boolean {
  return isPodReady(pod) && !isDeleting(pod);
}

function statusOf(pod: Pod): string {
  if (isDeleting(pod)) return "Terminating";
  const { phase = "Pending", reason, initContainerStatuses = [], containerStatuses = [] } = pod.status ?? {};
  if (reason) return reason;

  // A sidecar is an init container that never ends, so these count only until the pod has started.
  const initialising = initContainerStatuses.find(
    ({ state, ready }) => state?.terminated?.exitCode !== 0 && !ready,
  );
  if (phase === "Pending" && initialising !== undefined) {
    const error = containerErrorOf(initialising);
    const progress = `${initContainerStatuses.indexOf(initialising)}/${initContainerStatuses.length}`;
    return `Init:${error === undefined || error === "PodInitializing" ? progress : error}`;
  }
  return containerStatuses.map(containerErrorOf).find((error) => error !== undefined) ?? phase;
}

function containerErrorOf({ state }: ContainerStatus): string | undefined {
  const { waiting, terminated } = state ?? {};
  return waiting?.reason ?? (terminated && (terminated.reason ?? `ExitCode:${terminated.exitCode}`));
}
