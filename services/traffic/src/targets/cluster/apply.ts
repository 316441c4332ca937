import { messageOf } from "@slipway/async";
import type { ClusterView } from "@slipway/cluster";
import { isConflict, isNotFound } from "@slipway/kube";
import { keyOf, Pod, REMOTE_KINDS, TRAFFIC_LABEL } from "@slipway/resources";
import { CLUSTER_DEADLINE_MS } from "./observe.ts";
import type { ClusterPlan } from "./plan.ts";

export interface Executed {
  /** By release: the first of its patches that failed. */
  readonly failures: ReadonlyMap<string, string>;
  /** Some moves were left for the next pass. */
  readonly isUnfinished: boolean;
}

const PATCHES_AT_ONCE = 16;
/** No patch begins later than this. A large app takes several passes, each planned from the latest weights. */
const BUDGET_MS = 2000;

/** Enables, then disables. A patch that fails stops no other: the plan is safe whichever of them are made. */
export async function execute(
  { releases }: ClusterPlan,
  view: ClusterView,
  signal: AbortSignal,
): Promise<Executed> {
  const stopAt = performance.now() + BUDGET_MS;
  const failures = new Map<string, string>();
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
      // The least, not the earliest, so that the status does not change with the order of the answers.
      const failure = `failed to PATCH Pod "${keyOf(pod.metadata)}": ${messageOf(error)}`;
      const known = failures.get(release);
      if (known === undefined || failure < known) failures.set(release, failure);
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
        if (performance.now() < stopAt && view.isFresh(REMOTE_KINDS) && !signal.aborted)
          await label(release, pod, value);
        else isUnfinished = true;
      }
    };
    await Promise.all(Array.from({ length: PATCHES_AT_ONCE }, work));
  }
  return { failures, isUnfinished };
}
