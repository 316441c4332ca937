// Asks Argo CD to refresh an Application. By itself it does so only every few minutes.
import type { ClusterView } from "@slipway/cluster";
import { Application } from "@slipway/resources";

export const ARGOCD_REFRESH = "argocd.argoproj.io/refresh";

/** Argo CD removes the request in the write that stores its answer. */
export function isRefreshing({ metadata }: Application): boolean {
  return Boolean(metadata.annotations?.[ARGOCD_REFRESH]);
}

/** The earliest useful time for a refresh. Timestamps are whole seconds, so it must be a second after the sync ended. */
export function refreshableAt(application: Application, now: number): number {
  if (isRefreshing(application)) return Infinity;
  const finishedAt = Date.parse(application.status?.operationState?.finishedAt ?? "");
  return finishedAt <= now ? Math.max(now, finishedAt + 1000) : now;
}

export function requestRefresh(
  application: Application,
  cluster: Pick<ClusterView, "patch">,
  signal: AbortSignal,
): Promise<Application> {
  const patch = { metadata: { annotations: { [ARGOCD_REFRESH]: "normal" } } };
  return cluster.patch(Application, application, patch, { signal });
}
