// Several Rollouts can share one Ingress. An annotation lists the annotations that each has written.
import { patch } from "@slipway/cluster/writes";
import { type MergePatch, mergePatch } from "@slipway/kube";
import { Ingress, type IngressPath, type IngressRule } from "@slipway/resources";
import type { CleanupRule } from "../router.ts";
import { annotationWith, type ManagedItems, managedItemsOf } from "../shared/managed-items.ts";
import { entriesOf } from "../shared/settings.ts";
import { actionOf, toStableOnly } from "./actions.ts";
import { albIngresses } from "./settings.ts";
import { waiting } from "./waits.ts";

export const OUR_RECORD = "slipway/managed-alb-annotations";
/**
 * Argo Rollouts resets the actions of every Rollout that is listed here and that it does not handle. So a Rollout's
 * entry is read, and is moved to our own record by the first write.
 */
export const ARGO_RECORD = "rollouts.argoproj.io/managed-alb-annotations";

export type Annotations = Readonly<Record<string, string | undefined>>;

export const albCleanup: CleanupRule<Ingress> = {
  kind: Ingress,
  isUsedBy: ({ spec }, { metadata }) =>
    entriesOf(albIngresses(spec.strategy?.canary?.trafficRouting)).some(
      ({ value }) => value === metadata.name,
    ),
  managersOf: (ingress) => [...annotationsByRollout(ingress).keys()],

  release(ingress, { name: rollout }) {
    const keys = annotationsByRollout(ingress).get(rollout) ?? [];
    const routes = headerRoutesAmong(keys);
    const rules = ingress.spec.rules?.map((rule) =>
      withPaths(rule, rule.http?.paths.filter((path) => !routes.includes(actionOf(path) ?? "")) ?? []),
    );
    const annotations = {
      ...reverted(ingress, keys),
      ...recording(ingress, rollout, []),
      ...waiting(ingress, rollout, undefined),
    };
    return patch(Ingress, ingress, ingressPatch(ingress, annotations, rules) ?? {});
  },

  handOver(ingress, rollout) {
    const [ours, argos] = [managedItemsOf(ingress, OUR_RECORD), managedItemsOf(ingress, ARGO_RECORD)];
    if (!ours?.has(rollout) || !argos?.has(rollout)) return undefined;
    const annotations = {
      [OUR_RECORD]: annotationWith(ours, rollout, []),
      ...waiting(ingress, rollout, undefined),
    };
    return patch(Ingress, ingress, ingressPatch(ingress, annotations, ingress.spec.rules) ?? {});
  },
};

/** The annotations that each Rollout has written, by either record. */
export function annotationsByRollout(ingress: Ingress): ManagedItems {
  const all = new Map<string, string[]>();
  for (const record of [OUR_RECORD, ARGO_RECORD])
    for (const [rollout, keys] of managedItemsOf(ingress, record) ?? [])
      all.set(rollout, [...new Set([...(all.get(rollout) ?? []), ...keys])]);
  return all;
}

/** The changes that list these keys for a Rollout in our record, and none in Argo's. */
export function recording(ingress: Ingress, rollout: string, keys: readonly string[]): Annotations {
  const [ours, argos] = [managedItemsOf(ingress, OUR_RECORD), managedItemsOf(ingress, ARGO_RECORD)];
  return {
    ...(ours && { [OUR_RECORD]: annotationWith(ours, rollout, keys) }),
    ...(argos?.has(rollout) && { [ARGO_RECORD]: annotationWith(argos, rollout, []) }),
  };
}

/** The names of the header routes among these annotation keys. Only a header route has a `conditions` annotation. */
export function headerRoutesAmong(keys: readonly string[]): string[] {
  return keys.flatMap((key) => /\/conditions\.(.+)$/.exec(key)?.[1] ?? []);
}

/**
 * Removes a header route's annotations. The weighted action stays, with all its weight on stable, because the user's
 * own paths lead to it.
 */
export function reverted({ metadata }: Ingress, keys: readonly string[]): Annotations {
  const isWeighted = (key: string): boolean =>
    key.includes("/actions.") && !keys.includes(key.replace("/actions.", "/conditions."));
  return Object.fromEntries(
    keys.map((key) => [key, isWeighted(key) ? toStableOnly(metadata.annotations?.[key]) : undefined]),
  );
}

/** An annotation given as undefined is removed. */
export function ingressPatch(
  { metadata: { annotations: before = {} }, spec }: Ingress,
  annotations: Annotations,
  rules: readonly IngressRule[] | undefined,
): MergePatch | undefined {
  return mergePatch(
    { metadata: { annotations: before }, spec: { rules: spec.rules } },
    { metadata: { annotations: { ...before, ...annotations } }, spec: { rules } },
  );
}

/** The API server rejects an empty list of paths. */
export function withPaths(rule: IngressRule, paths: readonly IngressPath[]): IngressRule {
  const { http: _, ...bare } = rule;
  return paths.length === 0 ? bare : { ...rule, http: { paths } };
}
