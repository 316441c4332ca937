import {
  type Destination as WireDestination,
  type Overwrite,
  type RouteServiceService,
  type Split,
} from "@slipway/api/traffic";
import { type Destination, namespaceOf, type Rollout } from "@slipway/resources";
import type { Client } from "nice-grpc";
import type { Continuity } from "./last-routes.ts";
import { needsDescription } from "./load-balancers.ts";
import type { RouteReport, WantedRoute } from "./observed.ts";
import type { Repairs } from "./overwrites.ts";
import { blueGreenOf, canaryOf, replicasOf } from "./spec.ts";

/** Asks the traffic service to apply a route. It fails with ABORTED if the Rollout has changed since it was read. */
export type Router = (
  rollout: Rollout,
  wanted: WantedRoute,
  call: Repairs & Continuity & { readonly signal: AbortSignal },
) => Promise<RouteReply>;

export interface RouteReply extends RouteReport {
  /** The objects that were repaired after somebody else's write. */
  readonly overwrites?: readonly Overwrite[];
  /** An overwritten object was left as it is. */
  readonly isIncomplete?: boolean;
  readonly versions?: readonly string[];
}

export function routerOver(client: Pick<Client<RouteServiceService>, "route">): Router {
  return async (rollout, wanted, { checkLive, earlierVersions, isRepeat, leave, signal }) => {
    const { name, uid, resourceVersion } = rollout.metadata;
    const request = {
      rollout: { namespace: namespaceOf(rollout), name, uid, resourceVersion },
      services: wanted.services.map(({ name, hash = "", verifyEndpoints = false }) => ({
        name,
        podTemplateHash: hash,
        verifyEndpoints,
        verifyTargets: name === blueGreenOf(rollout)?.activeService,
      })),
      split: splitOf(rollout, wanted),
      checkLive,
      earlierVersions: [...earlierVersions],
      isRepeat,
      leave: [...leave],
      isUrgent: isUrgent(rollout, wanted),
      describeAlbs: needsDescription(rollout),
    };
    const { services, ...reply } = await client.route(request, { signal });
    return {
      ...reply,
      services: services.map(({ name, podTemplateHash, endpointsVerified }) => ({
        name,
        hash: podTemplateHash,
        endpointsVerified,
      })),
    };
  };
}

/** An abort, a full promotion, or the draining of a canary that was undone or replaced. */
function isUrgent({ status = {} }: Rollout, { weights }: WantedRoute): boolean {
  const isDraining = weights !== undefined && weights.canary.podTemplateHash !== status.currentPodHash;
  return status.abort === true || status.promoteFull === true || isDraining;
}

function splitOf(
  rollout: Rollout,
  { weights, pingPong, managedRoutes = [] }: WantedRoute,
): Split | undefined {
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
      dynamicStableScale: canaryOf(rollout)?.dynamicStableScale === true,
    }
  );
}
