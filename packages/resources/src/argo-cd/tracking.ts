// Which Application deploys an object, and how it syncs it.
import type { Kind } from "../kind.ts";
import type { KubeObject, Ref } from "../object.ts";
import type { Application } from "./application.ts";

export const TRACKING_ANNOTATION = "argocd.argoproj.io/tracking-id";
export const SYNC_OPTIONS_ANNOTATION = "argocd.argoproj.io/sync-options";
/** Argo CD 2 tracks by a label. The second is its default, which Helm charts set too. */
const TRACKING_LABELS = ["argocd.argoproj.io/instance", "app.kubernetes.io/instance"];

/** Whether it is the manager that applies what git has. Actions in Argo CD's UI, such as a restart, have another. */
export function isArgoCdSync(fieldManager: string): boolean {
  return ["argocd-controller", "argocd-application-controller"].includes(fieldManager);
}

/** The Application that an object is marked with. It has no namespace if it is in Argo CD's own. */
export function trackedBy({ metadata }: KubeObject): Ref | undefined {
  const instance =
    metadata.annotations?.[TRACKING_ANNOTATION]?.split(":")[0] ||
    TRACKING_LABELS.map((label) => metadata.labels?.[label]).find(Boolean);
  if (instance === undefined) return undefined;
  const [first = "", second] = instance.split("_");
  return second === undefined ? { name: first } : { namespace: first, name: second };
}

/** It needs an Application from the API server, since the cached one lists only some of its resources. */
export function deploys({ status }: Application, { group, kind }: Kind, { namespace, name }: Ref): boolean {
  return (status?.resources ?? []).some(
    (each) =>
      (each.group ?? "") === group &&
      each.kind === kind &&
      each.namespace === namespace &&
      each.name === name,
  );
}

/** Self-heal rests while Argo CD cannot compare with git, and after a sync has failed for good. */
export function selfHeals({ metadata, spec, status }: Application): boolean {
  const { selfHeal, enabled } = spec.syncPolicy?.automated ?? {};
  const isResting =
    status?.sync?.status === "Unknown" ||
    ["Failed", "Error"].includes(status?.operationState?.phase ?? "") ||
    metadata.annotations?.["argocd.argoproj.io/skip-reconcile"] === "true";
  return selfHeal === true && enabled !== false && !isResting;
}

/** The JSON pointers, jq expressions and field managers that an Application ignores in a kind, or in one object. */
export function ignoredIn({ spec }: Application, kind: Kind, ref?: Ref): string[] {
  const matches = (pattern: string, text: string): boolean => pattern === "*" || pattern === text;
  return (spec.ignoreDifferences ?? [])
    .filter((rule) => matches(rule.group ?? "", kind.group) && matches(rule.kind, kind.kind))
    .filter(({ name }) => !name || !ref || name === ref.name)
    .filter(({ namespace }) => !namespace || !ref?.namespace || namespace === ref.namespace)
    .flatMap(({ jsonPointers, jqPathExpressions, managedFieldsManagers }) =>
      [jsonPointers, jqPathExpressions, managedFieldsManagers].flatMap((list) => list ?? []),
    );
}
