// Whether to ask Argo CD for a sync. The request is recorded on the Application, so a crash cannot repeat it.
import { type MergePatch, mergePatch, sameJson } from "@slipway/kube";
import { type Application, type ApplicationOperation, revisionsIn, sourcesOf } from "@slipway/resources";
import { ARGOCD_REFRESH } from "../../clients/argo-cd/refresh.ts";
import { isSyncing, syncFailure } from "../../clients/argo-cd/report.ts";
import { decidePruning, type Pruning, prunesAtOnce } from "./prune.ts";
import { infoFor, type Requester, requesterOf } from "./requester.ts";
import type { Wanted } from "./sources.ts";

export type Decision =
  | { readonly kind: "done" }
  /** `tries` counts this one. */
  | { readonly kind: "request"; readonly tries: number }
  | { readonly kind: "wait" | "failed"; readonly why: string }
  | Pruning;

/** Every sync runs the hooks. A second covers a git host that lags, and no number helps if the branch has moved on. */
const MAX_TRIES = 2;

/** `tries` is how many syncs of this Application the step remembers having asked for. */
export function decide(
  application: Application,
  wanted: Wanted,
  { promotion, rank, identity }: Requester,
  tries: number,
): Decision {
  const state = application.status?.operationState;
  const last = requesterOf(application);
  const isOurs = last?.promotion === promotion && (!last.identity || last.identity.uid === identity?.uid);
  const rankOfOperation = isOurs ? last.rank : rank;
  const again = { kind: "request", tries: tries + 1 } as const;

  // The Promotion has restarted, and a later step already asked for a sync.
  if (rankOfOperation > rank) return { kind: "done" };
  if (isSyncing(application))
    return { kind: "wait", why: isOurs ? "is syncing" : "is busy with another operation" };
  // Argo CD shows only the last operation, and self-heal can follow the step's at once. That one is then judged.
  const followsOurs = tries > 0 && last === undefined && state?.operation.initiatedBy?.automated;
  if (state === undefined || !(isOurs || followsOurs)) return again;
  const hasSources = sameJson(wanted.sources, sourcesOf(application));
  if (rankOfOperation < rank && !(state.phase === "Succeeded" && hasSources)) return again;

  const missed = isOurs || hasSources ? missedRevision(application, wanted) : "had its sources changed back";
  if (missed) {
    const used = Math.max(tries, rankOfOperation === rank ? 1 : 0);
    return used < MAX_TRIES ? { kind: "request", tries: used + 1 } : { kind: "failed", why: missed };
  }
  const failure = syncFailure(application);
  return decidePruning(application) ?? (failure ? { kind: "failed", why: failure } : { kind: "done" });
}

/** The wanted revisions. A tag or a branch that a source was synced to by name is replaced with its commit. */
export function resolvedRevisions({ status }: Application, { revisions }: Wanted): string[] {
  const result = status?.operationState?.syncResult ?? {};
  const [sources, synced] = [sourcesOf({ spec: result }), revisionsIn(result)];
  return revisions.map(
    (revision, index) =>
      (revision && sources[index]?.targetRevision === revision && synced[index]) || revision,
  );
}

function missedRevision(application: Application, wanted: Wanted): string | undefined {
  const synced = revisionsIn(application.status?.operationState?.syncResult);
  const failure = syncFailure(application);
  // A sync that failed before it resolved any revision would fail in the same way again.
  if (failure && synced.length === 0) return undefined;
  const desired = resolvedRevisions(application, wanted);
  const index = desired.findIndex((revision, at) => revision !== "" && revision !== synced[at]);
  if (index < 0) return undefined;
  const miss = `synced ${synced[index] ?? "no revision"}, wanted ${desired[index]}`;
  return failure ? `${miss}, and ${failure}` : miss;
}

export function requestPatch(
  application: Application,
  { sources }: Wanted,
  requester: Requester,
  actor: string | undefined,
): MergePatch {
  const { source, sources: several } = application.spec;
  return {
    metadata: { annotations: { [ARGOCD_REFRESH]: "hard" } },
    spec: several?.length
      ? mergePatch({ sources: several }, { sources })
      : mergePatch({ source }, { source: sources[0] }),
    ...operationPatch(application, prunesAtOnce(application) ? { prune: true } : {}, requester, actor),
  };
}

export function operationPatch(
  { spec: { syncPolicy }, status }: Application,
  sync: ApplicationOperation["sync"],
  requester: Requester,
  actor: string | undefined,
): MergePatch {
  return {
    operation: {
      initiatedBy: { username: actor ?? "kargo-controller", automated: actor === undefined },
      info: infoFor(requester),
      sync: { ...sync, syncOptions: syncPolicy?.syncOptions },
      retry: syncPolicy?.retry,
    },
    ...(status?.operationState && { status: { operationState: null } }),
  };
}
