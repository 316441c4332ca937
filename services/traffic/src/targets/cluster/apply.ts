import { messageOf } from "@slipway/async";
import type { ClusterView } from "@slipway/cluster";
import { isConflict, isNotFound } from "@slipway/kube";
import { keyOf, Pod, TRAFFIC_LABEL } from "@slipway/resources";
import type { Pass } from "@slipway/runtime";
import { CLUSTER_DEADLINE_MS } from "./observe.ts";
import type { ClusterPlan, ClusterResult } from "./plan.ts";

const PATCHES_AT_ONCE = 16;
/** No patch begins later than this. A large app takes several passes, each planned from the latest weights. */
const BUDGET_MS = 2000;

/** Enables, then disables. A failed patch does not stop the others, because any subset of the plan is safe. */
export async function relabelPods(
  { releases }: ClusterPlan,
  view: ClusterView,
  { signal, isFresh }: Pick<Pass, "signal" | "isFresh">,
): Promise<Pick<ClusterResult, "patchErrors" | "isUnfinished">> {
  const stopAt = performance.now() + BUDGET_MS;
  const patchErrors = new Map<string, string>();
  let isUnfinished = false;

  async function label(release: string, pod: Pod, value: string): Promise<void> {
    try {
      await view.patch(
        Pod,
        pod,
        { metadata: { labels: { [TRAFFIC_LABEL]: value } } },
        { signal, timeoutMs: CLUSTER_DEADLINE_MS },
      );
    } catch (error) {
      if (isConflict(error) || isNotFound(error)) {
        isUnfinished = true;
        return;
      }
      // The message that sorts first is kept, so that the status does not depend on the order of the responses.
      const message = `failed to PATCH Pod "${keyOf(pod.metadata)}": ${messageOf(error)}`;
      const known = patchErrors.get(release);
      if (known === undefined || message < known) patchErrors.set(release, message);
    }
  }

  for (const [direction, value] of [
    ["enable", "enabled"],
    ["disable", "disabled"],
  ] as const) {
    const moves = [...releases]
      .flatMap(([release, plan]) => plan[direction].map((pod) => ({ release, pod })))
      .values();
    const work = async (): Promise<void> => {
      for (const { release, pod } of moves) {
        if (performance.now() < stopAt && isFresh(view) && !signal.aborted) await label(release, pod, value);
        else isUnfinished = true;
      }
    };
    await Promise.all(Array.from({ length: PATCHES_AT_ONCE }, work));
  }
  return { patchErrors, isUnfinished };
}
