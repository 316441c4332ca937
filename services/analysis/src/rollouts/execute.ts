import { type Rejection, write } from "@slipway/cluster/writes";
import { ApiError, isNotFound, objectPath } from "@slipway/kube";
import { Pod, type Rollout } from "@slipway/resources";
import type { ControllerPass } from "@slipway/runtime";
import type { AnalysisContext } from "../service/context.ts";
import type { Effect } from "./observed.ts";

/** Stops at the first refusal or failure: the next plan starts from what is then true. */
export async function execute(
  effects: readonly Effect[],
  rollout: Rollout,
  context: AnalysisContext,
  { signal, log }: ControllerPass,
): Promise<Rejection | undefined> {
  for (const { action, notices = [] } of effects) {
    const refusal =
      action.verb === "evict"
        ? await evict(action.pod, context, signal)
        : await write(action, context.cluster, signal);
    if (refusal !== undefined) return refusal;

    log[action.verb === "patch" && action.subresource ? "debug" : "info"](describe(action));
    for (const notice of notices) context.events.record(rollout, notice);
  }
  return undefined;
}

async function evict(
  pod: Pod,
  { client, cluster }: AnalysisContext,
  signal: AbortSignal,
): Promise<undefined> {
  const { name, namespace, uid } = pod.metadata;
  const body = {
    apiVersion: "policy/v1",
    kind: "Eviction",
    metadata: { name, namespace },
    deleteOptions: { preconditions: { uid } },
  };
  try {
    await client.call({
      method: "POST",
      path: objectPath(Pod, pod.metadata, "eviction"),
      body,
      retryThrottled: false,
      signal,
    });
  } catch (error) {
    const isOverBudget = error instanceof ApiError && error.status === 429;
    if (!isOverBudget && !isNotFound(error)) throw error;
  } finally {
    cluster.doubt(Pod, pod.metadata);
  }
  return undefined;
}

function describe(action: Effect["action"]): string {
  switch (action.verb) {
    case "create":
      return `created ${action.kind.kind} ${action.draft.metadata.name}`;
    case "patch": {
      const { replicas, terminate } = (action.patch["spec"] ?? {}) as {
        replicas?: number;
        terminate?: boolean;
      };
      const target = `${action.kind.kind} ${action.object.metadata.name}`;
      return terminate
        ? `cancelled ${target}`
        : replicas === undefined
          ? `updated ${target}`
          : `scaled ${target} to ${replicas}`;
    }
    case "delete":
      return `deleted ${action.kind.kind} ${action.object.metadata.name}`;
    case "evict":
      return `asked to evict Pod ${action.pod.metadata.name}`;
  }
}
