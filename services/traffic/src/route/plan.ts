import type { ObservedService, RolloutVersion, WantedService } from "@slipway/api/traffic";
import type { Reader } from "@slipway/cluster";
import { patch } from "@slipway/cluster/writes";
import { Service } from "@slipway/resources";
import { ServerError, Status } from "nice-grpc";
import { verifyEndpoints } from "./endpoints.ts";
import { allVerified, type Change, type RouterPlan, type Split } from "./router.ts";
import { requireSupported, routersFor } from "./routers/index.ts";
import { managerOf, pin, selectedHash } from "./selectors.ts";

export interface WantedRoute {
  readonly rollout: RolloutVersion;
  readonly services: readonly WantedService[];
  readonly split: Split | undefined;
}

export interface RoutePlan extends RouterPlan {
  readonly services: ObservedService[];
}

/** Everything is planned before anything is written, so one missing object leaves all traffic as it was. */
export async function planRoute(
  { rollout, services, split }: WantedRoute,
  reader: Reader,
): Promise<RoutePlan> {
  if (split !== undefined) requireSupported(split.routing);
  const routers = await Promise.all(
    split ? routersFor(split.routing).map((router) => router.plan(split, reader)) : [],
  );
  const selectors = await Promise.all(services.map((wanted) => planSelector(wanted, rollout, reader)));
  return {
    // Routers first: a route must have left a Service before that is pointed elsewhere.
    changes: [...routers, ...selectors].flatMap(({ changes }) => changes),
    verified: allVerified(routers.map(({ changes, verified }) => changes.length === 0 && verified)),
    services: selectors.map(({ observed }) => observed),
  };
}

async function planSelector(
  { name, podTemplateHash: to, verifyEndpoints: mustVerify }: WantedService,
  rollout: RolloutVersion,
  reader: Reader,
): Promise<{ changes: Change[]; observed: ObservedService }> {
  const service = await reader.get(Service, { namespace: rollout.namespace, name });
  // The caller has checked both, so one of the two caches is behind.
  if (service === undefined) throw new ServerError(Status.UNAVAILABLE, `Service "${name}" not found`);
  if ((managerOf(service) ?? rollout.name) !== rollout.name)
    throw new ServerError(Status.UNAVAILABLE, `Service "${name}" is managed by another Rollout`);

  const from = selectedHash(service);
  const change = pin(service, rollout.name, to);
  const notice = {
    type: "Normal",
    reason: "SwitchService",
    message: `Switched selector for service '${name}' from '${from}' to '${to}'`,
  } as const;
  return {
    changes:
      change === undefined
        ? []
        : [{ write: patch(Service, service, change), ...(from !== to && { notice }) }],
    observed: {
      name,
      podTemplateHash: from,
      endpointsVerified: mustVerify && (await verifyEndpoints(reader, service)),
    },
  };
}
