// The writes that Argo CD makes to an Application: an operation begins, it goes on or ends, and its result is assessed.
import { type MergePatch, mergePatch, sameJson } from "@slipway/kube";
import { type Application, type Revisions, revisionsIn, timestamp } from "@slipway/resources";
import type { Comparison } from "./destination.ts";
import type { Target } from "./source.ts";
import type { Progress } from "./sync.ts";

export interface Patch {
  readonly metadata?: object;
  readonly operation?: object | null;
  readonly status: MergePatch;
}

const REFRESH = "argocd.argoproj.io/refresh";

export function wantsRefresh({ metadata, status }: Application): boolean {
  const isBehind = (status?.reconciledAt ?? "") < (status?.operationState?.finishedAt ?? "");
  return isBehind || metadata.annotations?.[REFRESH] !== undefined;
}

export function began({ operation, status }: Application, now: number): Patch {
  const operationState = { operation, phase: "Running", startedAt: timestamp(now) };
  return { status: mergePatch({ operationState: status?.operationState }, { operationState }) ?? {} };
}

/** Undefined while nothing has changed. */
export function progressed(application: Application, progress: Progress, now: number): Patch | undefined {
  const { spec, operation, status } = application;
  const { phase, message, revisions, resources } = progress;
  const synced = revisions && revisionFields(application, revisions);
  const syncResult = { revision: "", ...synced, source: spec.source, sources: spec.sources, resources };
  if (phase === "Running") {
    const isStored = status?.operationState?.syncResult !== undefined;
    return isStored ? undefined : { status: { operationState: { message, syncResult } } };
  }
  const history = status?.history ?? [];
  const deployed = { id: history.length, ...synced, deployedAt: timestamp(now) };
  return {
    operation: null,
    status: {
      operationState: { phase, message, finishedAt: timestamp(now), syncResult },
      ...(phase === "Succeeded" && !operation?.sync?.resources && { history: [...history, deployed] }),
    },
  };
}

/** Undefined when the status is unchanged and no refresh was requested. */
export function assessment(
  application: Application,
  target: Target,
  compared: Comparison,
  now: number,
): Patch | undefined {
  const { sync, health, conditions, resources } = application.status ?? {};
  const isSynced = compared.resources.every(({ status }) => status === "Synced");
  const result =
    "error" in target
      ? { sync: { status: "Unknown" }, conditions: [{ type: "ComparisonError", message: target.error }] }
      : {
          sync: {
            status: isSynced ? "Synced" : "OutOfSync",
            ...revisionFields(application, target.revisions),
          },
        };
  const change = mergePatch(
    { sync, health, conditions, resources },
    { ...result, resources: compared.resources, health: { status: compared.health } },
  );
  if (change === undefined && !wantsRefresh(application)) return undefined;
  const operation =
    "error" in target || isSynced ? undefined : automatedSync(application, target.revisions, compared);
  return {
    metadata: { annotations: { [REFRESH]: null } },
    ...(operation && { operation }),
    status: { ...change, reconciledAt: timestamp(now), resourceHealthSource: "appTree" },
  };
}

/** Argo CD tries a revision only once, whoever asked for that sync and whatever it left undone. */
function automatedSync(
  application: Application,
  revisions: readonly string[],
  { resources }: Comparison,
): object | undefined {
  const { automated, syncOptions } = application.spec.syncPolicy ?? {};
  const tried = revisionsIn(application.status?.operationState?.syncResult);
  if (!automated || automated.enabled === false || sameJson(tried, revisions)) return undefined;
  const { prune, allowEmpty } = automated;
  if (!(prune && allowEmpty) && resources.every(({ requiresPruning }) => requiresPruning)) return undefined;
  return {
    initiatedBy: { automated: true },
    sync: { ...revisionFields(application, revisions), prune, syncOptions },
  };
}

function revisionFields({ spec }: Application, revisions: readonly string[]): Revisions {
  return spec.sources?.length ? { revisions } : { revision: revisions.join() };
}
