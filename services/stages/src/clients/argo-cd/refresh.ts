// Asking Argo CD to assess an Application again. By itself it does so only every few minutes.
import type { ClusterView } from "@slipway/cluster";
import { Application } from "@slipway/resources";

export const ARGOCD_REFRESH = "argocd.argoproj.io/refresh";

/** When a refresh is next worth asking for. An answer within the second in which the sync ended would prove nothing. */
export function refreshableAt({ metadata, status }: Application, now: number): number {
  if (metadata.annotations?.[ARGOCD_REFRESH]) return Infinity;
  const finishedAt = Date.parse(status?.operationState?.finishedAt ?? "");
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
