import { patch } from "@slipway/cluster/writes";
import { keyOf, namespaceOf } from "@slipway/resources";
import { type CleanupRule, type Manager, RouterConfigError, type Split } from "../router.ts";
import { entriesOf } from "../shared/settings.ts";
import { VirtualService } from "./kinds.ts";
import { locate, selectionsIn } from "./settings.ts";
import { planVirtualService } from "./virtual-service.ts";
import { WEIGHTED_ROUTES, type WeightedRoutes } from "./weighted-routes.ts";

/** Gives stable all the weight, and removes the header and mirror routes and the Experiments' Services. */
export const weightCleanup: CleanupRule<VirtualService> = {
  kind: VirtualService,
  managersOf: (virtualService) => [...WEIGHTED_ROUTES.in(virtualService).keys()],
  isUsedBy: (rollout, { metadata }) =>
    entriesOf(selectionsIn(rollout.spec.strategy?.canary?.trafficRouting)).some(
      ({ value }) => keyOf(locate(value, namespaceOf(rollout))) === keyOf(metadata),
    ),

  release(virtualService, manager) {
    const record = WEIGHTED_ROUTES.in(virtualService).get(keyOf(manager));
    if (record === undefined) return undefined;
    const related = { rule: record.host ? { spec: { host: record.host } } : undefined, experiments: [] };
    try {
      const { changes } = planVirtualService(
        restingSplit(manager, record),
        { virtualService, selections: [] },
        related,
      );
      return changes[0]?.write;
    } catch (error) {
      if (!(error instanceof RouterConfigError)) throw error;
      // Its owner has rewritten the routes since.
      const annotations = WEIGHTED_ROUTES.changeTo(virtualService, keyOf(manager), undefined);
      return patch(VirtualService, virtualService, { metadata: { annotations } });
    }
  },
};

function restingSplit(
  { namespace, name }: Manager,
  { stable, canary, destinationRule }: WeightedRoutes,
): Split {
  return {
    namespace,
    owner: { apiVersion: "", kind: "", name, uid: "" },
    routing: { istio: { destinationRule } },
    replicas: 0,
    maxWeight: 100,
    stable: { serviceName: stable, podTemplateHash: "", weight: 100 },
    canary: { serviceName: canary, podTemplateHash: "", weight: 0 },
    additional: [],
    managedRoutes: [],
  };
}
