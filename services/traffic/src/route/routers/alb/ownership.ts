// Several Rollouts can share one Ingress. An annotation lists the annotations that each has written.
import { patch } from "@slipway/cluster/writes";
import { type MergePatch, mergePatch } from "@slipway/kube";
import { Ingress, type IngressPath, type IngressRule, type TrafficRouting } from "@slipway/resources";
import type { CleanupRule } from "../../cleanup-rule.ts";
import { ledgerOf, recording } from "../ledger.ts";
import { entriesOf, type OneOrMany } from "../named.ts";
import { actionOf, toStableOnly } from "./actions.ts";

export const LEDGER = "rollouts.argoproj.io/managed-alb-annotations";

export type Annotations = Readonly<Record<string, string | undefined>>;

export function albIngresses({ alb }: TrafficRouting = {}): OneOrMany<string> {
  return { fields: ["alb.ingress", "alb.ingresses"], one: alb?.ingress, many: alb?.ingresses };
}

export const albCleanup: CleanupRule<Ingress> = {
  kind: Ingress,
  namedBy: ({ spec }) =>
    entriesOf(albIngresses(spec.strategy?.canary?.trafficRouting)).map(({ value }) => value),
  managersOf: (ingress) => [...(ledgerOf(ingress, LEDGER)?.keys() ?? [])],

  release(ingress, holder) {
    const ledger = ledgerOf(ingress, LEDGER) ?? new Map<string, string[]>();
    const keys = ledger.get(holder) ?? [];
    const routes = headerRoutesAmong(keys);
    const rules = ingress.spec.rules?.map((rule) =>
      withPaths(rule, rule.http?.paths.filter((path) => !routes.includes(actionOf(path) ?? "")) ?? []),
    );
    const annotations = { ...undone(ingress, keys), [LEDGER]: recording(ledger, holder, []) };
    return patch(Ingress, ingress, ingressPatch(ingress, annotations, rules) ?? {});
  },
};

/** Only a header route has conditions. */
export function headerRoutesAmong(keys: readonly string[]): string[] {
  return keys.flatMap((key) => /\/conditions\.(.+)$/.exec(key)?.[1] ?? []);
}

/** A header route's annotations go. The weighted action stays, since the user's own paths lead to it. */
export function undone({ metadata }: Ingress, keys: readonly string[]): Annotations {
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

/** The API server refuses an empty list of paths. */
export function withPaths(rule: IngressRule, paths: readonly IngressPath[]): IngressRule {
  const { http: _, ...bare } = rule;
  return paths.length === 0 ? bare : { ...rule, http: { paths } };
}
