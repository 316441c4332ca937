import { patch } from "@slipway/cluster/writes";
import { mergePatch } from "@slipway/kube";
import { keyOf, type Kind, namespaceOf, type Rollout, selects } from "@slipway/resources";
import { type CleanupRule, RouterConfigError } from "../router.ts";
import { additionsOf, withEntry } from "./additions.ts";
import { Backends } from "./backends.ts";
import type { GatewayRoute } from "./kinds.ts";
import { managedAmong } from "./managed-rules.ts";
import { GATEWAY_API_PLUGIN, settingsOf } from "./settings.ts";

/** Gives stable all the weight, and removes the header and mirror rules and the Experiments' Services. */
export function cleanupOf(kind: Kind<GatewayRoute>): CleanupRule<GatewayRoute> {
  return {
    kind,
    managersOf: ({ metadata }) => Object.keys(additionsOf(metadata)),
    isUsedBy: (rollout, route) => isPickedBy(rollout, kind, route),

    release(route, manager) {
      const { metadata, spec } = route;
      const {
        sides,
        backends: added = [],
        rules: recorded = [],
      } = additionsOf(metadata)[keyOf(manager)] ?? {};
      if (sides === undefined) return undefined;
      const backends = new Backends(
        {
          namespace: manager.namespace,
          stable: { serviceName: sides.stable, podTemplateHash: "", weight: sides.weight },
          canary: { serviceName: sides.canary, podTemplateHash: "", weight: 0 },
        },
        route,
      );
      const managed = managedAmong(spec.rules ?? [], backends, [], recorded);
      const rules = spec.rules?.flatMap((rule) =>
        managed.has(rule) ? [] : backends.weighted(rule, [], added),
      );
      const { labels = {}, annotations = {} } = metadata;
      const change = mergePatch(
        { metadata: { labels, annotations }, spec: { rules: spec.rules } },
        { metadata: withEntry(metadata, keyOf(manager), undefined, undefined), spec: { rules } },
      );
      return change && patch(kind, route, change);
    },
  };
}

function isPickedBy(rollout: Rollout, kind: Kind<GatewayRoute>, route: GatewayRoute): boolean {
  const routing = rollout.spec.strategy?.canary?.trafficRouting;
  if (routing?.plugins?.[GATEWAY_API_PLUGIN] === undefined) return false;
  try {
    const { namespace, selections } = settingsOf(routing, namespaceOf(rollout));
    const { name, labels } = route.metadata;
    return (
      namespace === namespaceOf(route) &&
      selections.some(
        (each) =>
          each.kind === kind && ("name" in each ? each.name === name : selects(each.selector, labels)),
      )
    );
  } catch (error) {
    // A mistake in the settings holds the update where it is.
    if (error instanceof RouterConfigError) return true;
    throw error;
  }
}
