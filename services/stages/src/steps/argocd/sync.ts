// Whether to ask Argo CD for a sync. The request is recorded on the Application, so a crash cannot repeat it.
import { type MergePatch, mergePatch, sameJson } from "@slipway/kube";
import { type Application, revisionsIn, sourcesOf } from "@slipway/resources";
import { ARGOCD_REFRESH } from "../../clients/argo-cd/refresh.ts";
import { isSyncing } from "../../clients/argo-cd/report.ts";
import { infoFor, type Requester, requesterOf } from "./requester.ts";
import type { Wanted } from "./sources.ts";

export type Decision =
  { readonly kind: "request" | "done" } | { readonly kind: "wait" | "failed"; readonly why: string };

export function decide(
  application: Application,
  wanted: Wanted,
  { promotion, rank, identity }: Requester,
): Decision {
  const state = application.status?.operationState;
  const last = requesterOf(application);
  const isOurs = last?.promotion === promotion && (!last.identity || last.identity.uid === identity?.uid);
  const rankOfOperation = last?.rank ?? 0;

  // The Promotion has restarted, and a later step already asked for a sync.
  if (isOurs && rankOfOperation > rank) return { kind: "done" };
  if (isSyncing(application))
    return { kind: "wait", why: isOurs ? "is syncing" : "is busy with another operation" };
  if (state === undefined || !isOurs) return { kind: "request" };
  const isReusable = state.phase === "Succeeded" && sameJson(wanted.sources, sourcesOf(application));
  if (rankOfOperation < rank && !isReusable) return { kind: "request" };

  const synced = revisionsIn(state.syncResult);
  if (wanted.revisions.some((revision, index) => revision !== "" && revision !== synced[index])) {
    // A sync that failed before it resolved any revision would fail in the same way again.
    if (state.phase === "Succeeded" || synced.length > 0) return { kind: "request" };
  }
  if (state.phase === "Succeeded") return { kind: "done" };
  return { kind: "failed", why: `failed to sync: ${state.message ?? state.phase}` };
}

export function requestPatch(
  application: Application,
  { sources }: Wanted,
  requester: Requester,
  actor: string | undefined,
): MergePatch {
  const { source, sources: several, syncPolicy } = application.spec;
  return {
    metadata: { annotations: { [ARGOCD_REFRESH]: "hard" } },
    spec: several?.length
      ? mergePatch({ sources: several }, { sources })
      : mergePatch({ source }, { source: sources[0] }),
    operation: {
      initiatedBy: { username: actor ?? "kargo-controller", automated: actor === undefined },
      info: infoFor(requester),
      sync: { syncOptions: syncPolicy?.syncOptions },
      retry: syncPolicy?.retry,
    },
    ...(application.status?.operationState && { status: { operationState: null } }),
  };
}
