import { ApiError, isNotFound, objectPath } from "@slipway/kube";
import { namespaceOf, Pod, PodDisruptionBudget, selects } from "@slipway/resources";
import type { AnalysisContext } from "../../service/context.ts";
import type { EvictionRejection } from "../observed.ts";

/** Returns the rejection, if disruption budgets keep the pod. */
export async function evict(
  pod: Pod,
  { client, cluster }: Pick<AnalysisContext, "client" | "cluster">,
  signal: AbortSignal,
): Promise<EvictionRejection | undefined> {
  const { name, namespace, uid, labels } = pod.metadata;
  const body = {
    apiVersion: "policy/v1",
    kind: "Eviction",
    metadata: { name, namespace },
    deleteOptions: { preconditions: { uid } },
  };
  try {
    const path = objectPath(Pod, pod.metadata, "eviction");
    await client.call({ method: "POST", path, body, retryThrottled: false, signal });
    return undefined;
  } catch (error) {
    if (isNotFound(error)) return undefined;
    if (!(error instanceof ApiError)) throw error;
    // The API server's own throttling is a 429 too, but gives no cause. A pod with two budgets gets a 500.
    const isOverBudget = error.status === 429 && error.causes.length > 0;
    if (!isOverBudget && error.status !== 500) throw error;

    const budgets = (await cluster.live.list(PodDisruptionBudget, { namespace: namespaceOf(pod) }))
      .filter(({ spec }) => spec?.selector && selects(spec.selector, labels))
      .map(({ metadata }) => metadata.name);
    if (budgets.length < (isOverBudget ? 1 : 2)) throw error;
    return { reason: "eviction", pod, budgets };
  } finally {
    cluster.invalidate(Pod, pod.metadata);
  }
}
