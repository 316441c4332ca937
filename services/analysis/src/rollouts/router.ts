import {
  type Destination as WireDestination,
  type RouteServiceService,
  type Split,
} from "@slipway/api/traffic";
import { type Destination, namespaceOf, type Rollout } from "@slipway/resources";
import type { Client } from "nice-grpc";
import type { RouteReport, WantedRoute } from "./observed.ts";
import { canaryOf, replicasOf } from "./spec.ts";

/** Asks the traffic service to apply a route. It fails with ABORTED if the Rollout has changed since it was read. */
export type Router = (
  rollout: Rollout,
  wanted: WantedRoute,
  call: { readonly checkLive: boolean; readonly signal: AbortSignal },
) => Promise<RouteReport>;

export function routerOver(client: Pick<Client<RouteServiceService>, "route">): Router {
  return async (rollout, wanted, { checkLive, signal }) => {
    const { name, uid, resourceVersion } = rollout.metadata;
    const request = {
      rollout: { namespace: namespaceOf(rollout), name, uid, resourceVersion },
      services: wanted.services.map(({ name, hash = "", verifyEndpoints = false }) => ({
        name,
        podTemplateHash: hash,
        verifyEndpoints,
      })),
      split: splitOf(rollout, wanted),
      checkLive,
    };
    const { services, verified } = await client.route(request, { signal });
    return {
      verified,
      services: services.map(({ name, podTemplateHash, endpointsVerified }) => ({
        name,
        hash: podTemplateHash,
        endpointsVerified,
      })),
    };
  };
}

function splitOf(rollout: Rollout, { weights, pingPong, managedRoutes = [] }: WantedRoute): Split | undefined {
  const onWire = ({ serviceName = "", podTemplateHash = "", weight }: Destination): WireDestination => ({
    serviceName,
    podTemplateHash,
    weight,
  });
  return (
    weights && {
      routingJson: JSON.stringify(canaryOf(rollout)?.trafficRouting),
      stable: onWire(weights.stable),
      canary: onWire(weights.canary),
      additional: (weights.additional ?? []).map(onWire),
      pingPong,
      managedRoutesJson: managedRoutes.map((route) => JSON.stringify(route)),
      replicas: replicasOf(rollout),
    }
  );
}
