import type { ObservedService, RolloutVersion, WantedService } from "@slipway/api/traffic";
import type { Reader } from "@slipway/cluster";
import { patch } from "@slipway/cluster/writes";
import { Service, type TrafficRouting } from "@slipway/resources";
import {
  type Change,
  findRouter,
  managerOf,
  type Pacing,
  type Progress,
  progressOf,
  RouterConfigError,
  type RouterPlan,
  routersFor,
  routersIn,
  type Split,
  splitFor,
  StaleCacheError,
} from "@slipway/routers";
import { ServerError, Status } from "nice-grpc";
import { verifyEndpoints } from "./endpoints.ts";
import { selectedHash } from "./selectors.ts";
import { pinAndWait } from "./switch.ts";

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
  pacing?: Pacing,
): Promise<RoutePlan> {
  if (split !== undefined) requireSupported(split.routing);
  const routers = split ? await planRouters(split, reader, pacing) : [];
  const draining = routers.flatMap((router) => router.draining ?? []);
  const unlessDraining = (wanted: WantedService): WantedService =>
    draining.includes(wanted.name) ? { ...wanted, podTemplateHash: "" } : wanted;
  const selectors = await Promise.all(
    services.map((wanted) => planSelector(unlessDraining(wanted), rollout, reader, pacing)),
  );
  return {
    // Routers go first, so that traffic has left a Service before its selector changes.
    changes: [...routers, ...selectors].flatMap(({ changes }) => changes),
    ...progressOf([
      ...routers.map((plan) => ({ ...plan, verified: plan.changes.length === 0 && plan.verified })),
      ...selectors.map(({ waiting }) => waiting),
    ]),
    selectors: routers.flatMap((router) => router.selectors ?? []),
    services: selectors.map(({ observed }) => observed),
  };
}

export async function planRouters(split: Split, reader: Reader, pacing?: Pacing): Promise<RouterPlan[]> {
  try {
    return await Promise.all(
      routersFor(split.routing).map((router) => router.plan(splitFor(router, split), reader, pacing)),
    );
  } catch (error) {
    throw error instanceof StaleCacheError ? new ServerError(Status.UNAVAILABLE, error.message) : error;
  }
}

/**
 * A newer `analysis` may know a router that this service does not. Skipping it would report weights that were never
 * set.
 */
function requireSupported(routing: TrafficRouting): void {
  const unknown = routersIn(routing).find((named) => findRouter(named) === undefined);
  if (unknown) throw new RouterConfigError(unknown.field, unknown.name, "this router is not supported");
}

async function planSelector(
  wanted: WantedService,
  rollout: RolloutVersion,
  reader: Reader,
  pacing: Pacing | undefined,
): Promise<{ changes: Change[]; observed: ObservedService; waiting: Progress }> {
  const { name, podTemplateHash: to, verifyEndpoints: mustVerify } = wanted;
  const service = await reader.get(Service, { namespace: rollout.namespace, name });
  // `analysis` has checked both conditions, so a failure here means that its cache or ours is stale.
  if (service === undefined) throw new ServerError(Status.UNAVAILABLE, `Service "${name}" not found`);
  if ((managerOf(service) ?? rollout.name) !== rollout.name)
    throw new ServerError(Status.UNAVAILABLE, `Service "${name}" is managed by another Rollout`);

  const from = selectedHash(service);
  const { change, waiting } = await pinAndWait(service, rollout.name, wanted, reader, pacing);
  const event = {
    type: "Normal",
    reason: "SwitchService",
    message: `Switched selector for service '${name}' from '${from}' to '${to}'`,
  } as const;
  return {
    changes:
      change === undefined
        ? []
        : [{ write: patch(Service, service, change), ...(to !== "" && from !== to && { event }) }],
    observed: {
      name,
      podTemplateHash: from,
      endpointsVerified: mustVerify && waiting.verified !== false && (await verifyEndpoints(reader, service)),
    },
    waiting,
  };
}
