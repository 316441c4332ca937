import type { RolloutVersion, Split as WireSplit } from "@slipway/api/traffic";
import { apiVersionOf, type ManagedRoute, Rollout, type TrafficRouting } from "@slipway/resources";
import type { Split } from "@slipway/routers";
import { ServerError, Status } from "nice-grpc";

export function splitOf({ namespace, name, uid }: RolloutVersion, wire: WireSplit): Split {
  const { routingJson, stable, canary, additional, pingPong, managedRoutesJson, replicas } = wire;
  if (stable === undefined || canary === undefined)
    throw new ServerError(Status.INVALID_ARGUMENT, "split needs both stable and canary");
  const routing = JSON.parse(routingJson) as TrafficRouting;
  return {
    namespace,
    owner: {
      apiVersion: apiVersionOf(Rollout),
      kind: Rollout.kind,
      name,
      uid,
      controller: true,
      blockOwnerDeletion: true,
    },
    routing,
    replicas,
    maxWeight: routing.maxTrafficWeight ?? 100,
    dynamicStableScale: wire.dynamicStableScale,
    stable,
    canary,
    additional,
    pingPong,
    managedRoutes: managedRoutesJson.map((json) => JSON.parse(json) as ManagedRoute),
  };
}
