// Argo CD's automated sync skips a revision that has been synced, so the step must do its pruning too. Argo CD checks
// `allowEmpty` only for its own syncs, and a revision is known not to be empty only once it has been compared. So the
// step syncs first, and prunes that same revision afterwards.
import { sameJson } from "@slipway/kube";
import {
  type Application,
  type ApplicationOperation,
  type ApplicationResource,
  hasFailedInSync,
  revisionsIn,
} from "@slipway/resources";
import { isRefreshing } from "../../clients/argo-cd/refresh.ts";
import { comparisonError, isBehindItsSync } from "../../clients/argo-cd/report.ts";

export type Pruning =
  | { readonly kind: "prune"; readonly sync: NonNullable<ApplicationOperation["sync"]> }
  | { readonly kind: "wait" | "failed"; readonly why: string };

export function prunesAtOnce(application: Application): boolean {
  return prunes(application) && application.spec.syncPolicy?.automated?.allowEmpty === true;
}

/** What follows a sync that has ended. Undefined if it left nothing to prune. */
export function decidePruning(application: Application): Pruning | undefined {
  const { operationState: state, sync, resources = [] } = application.status ?? {};
  if (!prunes(application) || state?.syncResult === undefined || state.operation.sync?.prune)
    return undefined;
  const hasFailed = state.phase !== "Succeeded";
  const failures = state.syncResult.resources?.filter(hasFailedInSync) ?? [];
  if (hasFailed && !(failures.length > 0 && failures.every(wasRefused))) return undefined;
  if (isRefreshing(application) || isBehindItsSync(application.status))
    return { kind: "wait", why: "has not been assessed since its last sync" };
  const error = comparisonError(application);
  if (error) return hasFailed ? undefined : { kind: "wait", why: error };

  const revisions = revisionsIn(state.syncResult);
  const extra = resources.filter(({ requiresPruning, status }) => requiresPruning && status === "OutOfSync");
  // If the branch has moved on, Argo CD syncs and prunes the new revision by itself.
  if (extra.length === 0 || !sameJson(revisions, revisionsIn(sync))) return undefined;
  // The one reason to sync everything again: what a refused resource replaces may still hold its port or host name.
  if (hasFailed && !failures.some(({ kind }) => extra.some((each) => each.kind === kind))) return undefined;
  if (resources.every(({ requiresPruning }) => requiresPruning) && !prunesAtOnce(application)) {
    const why = `has no manifests at ${revisions.join(", ")}, and is not pruned without syncPolicy.automated.allowEmpty`;
    return { kind: "failed", why };
  }
  const only = extra.map(({ group = "", kind = "", namespace = "", name = "" }) => ({
    group,
    kind,
    namespace,
    name,
  }));
  return {
    kind: "prune",
    sync: {
      prune: true,
      ...(application.spec.sources?.length ? { revisions } : { revision: revisions.join() }),
      ...(!hasFailed && { resources: only }),
    },
  };
}

function wasRefused({ status, hookType }: ApplicationResource): boolean {
  return status === "SyncFailed" && !hookType;
}

function prunes({ spec }: Application): boolean {
  const { enabled, prune } = spec.syncPolicy?.automated ?? {};
  return enabled !== false && prune === true;
}
