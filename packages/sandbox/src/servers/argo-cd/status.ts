// The three writes that Argo CD makes to an Application: an operation begins, it ends, and its result is assessed.
import { mergePatch } from "@slipway/kube";
import { type Application, type ApplicationOperation, timestamp } from "@slipway/resources";
import type { Manifest } from "@slipway/install";
import { type Health, worstOf } from "./health.ts";

/** What an Application's source holds. */
export type Target =
  { readonly revision: string; readonly manifests: readonly Manifest[] } | { readonly error: string };

export interface Synced {
  readonly phase: "Succeeded" | "Failed" | "Error";
  readonly message: string;
  readonly revision?: string;
}

interface Patch {
  readonly metadata?: object;
  readonly operation?: null;
  readonly status: object;
}

interface Deployed {
  readonly id: number;
  readonly revision: string;
}

const REFRESH = "argocd.argoproj.io/refresh";

/** Each sync that succeeded, oldest first. */
export function historyOf({ status }: Application): readonly Deployed[] {
  return (status as { history?: Deployed[] } | undefined)?.history ?? [];
}

export function wantsRefresh({ metadata, status }: Application): boolean {
  const isBehind = (status?.reconciledAt ?? "") < (status?.operationState?.finishedAt ?? "");
  return isBehind || metadata.annotations?.[REFRESH] !== undefined;
}

export function began(operation: ApplicationOperation, now: number): Patch {
  const cleared = { message: null, finishedAt: null, syncResult: null };
  return {
    status: { operationState: { ...cleared, operation, phase: "Running", startedAt: timestamp(now) } },
  };
}

export function ended(application: Application, { phase, message, revision }: Synced, now: number): Patch {
  const history = historyOf(application);
  const deployed = { id: history.length, revision, deployedAt: timestamp(now) };
  return {
    operation: null,
    status: {
      operationState: { phase, message, finishedAt: timestamp(now), syncResult: revision && { revision } },
      ...(phase === "Succeeded" && { history: [...history, deployed] }),
    },
  };
}

/** Undefined when the status is unchanged and no refresh was requested. */
export function assessment(
  application: Application,
  target: Target,
  healths: readonly Health[],
  now: number,
): Patch | undefined {
  const { sync, health, conditions, resources } = application.status ?? {};
  const deployed = historyOf(application).at(-1)?.revision;
  const status = "revision" in target && target.revision === deployed ? "Synced" : "OutOfSync";
  const compared =
    "error" in target
      ? { sync: { status: "Unknown" }, conditions: [{ type: "ComparisonError", message: target.error }] }
      : {
          sync: { status, revision: target.revision },
          resources: target.manifests.map(({ apiVersion, kind, metadata: { namespace, name } }) => ({
            ...(apiVersion.includes("/") && { group: apiVersion.split("/")[0] }),
            kind,
            namespace,
            name,
            status,
          })),
        };
  const change = mergePatch(
    { sync, health, conditions, resources },
    { ...compared, health: { status: worstOf(healths) } },
  );
  if (change === undefined && !wantsRefresh(application)) return undefined;
  return {
    metadata: { annotations: { [REFRESH]: null } },
    status: { ...change, reconciledAt: timestamp(now) },
  };
}
