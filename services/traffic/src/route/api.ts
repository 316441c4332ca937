import type { RouteServiceService } from "@slipway/api/traffic";
import type { Reader } from "@slipway/cluster";
import { write } from "@slipway/cluster/writes";
import { ApiError, isNotFound } from "@slipway/kube";
import { resourceName, Rollout, servicesNamedBy } from "@slipway/resources";
import { type Change, RouterConfigError } from "@slipway/routers";
import type { Handlers, Manager } from "@slipway/service";
import { ServerError, Status } from "nice-grpc";
import { planRoute, type RoutePlan, type WantedRoute } from "./plan.ts";
import { splitOf } from "./request.ts";

/** Some changes are safe only once others are made. What is left after so many rounds is reported as unverified. */
const MAX_ROUNDS = 4;

export function routeApi({ cluster, events }: Manager): Handlers<RouteServiceService> {
  async function confirm({ rollout: version, services }: WantedRoute): Promise<Rollout> {
    const rollout = await cluster.refresh(Rollout, version);
    if (
      rollout?.metadata.uid !== version.uid ||
      rollout.metadata.resourceVersion !== version.resourceVersion
    ) {
      throw new ServerError(Status.ABORTED, "the Rollout has changed since this was planned");
    }
    const stray = services.find(({ name }) => !servicesNamedBy(rollout).includes(name));
    if (stray)
      throw new ServerError(
        Status.INVALID_ARGUMENT,
        `Rollout "${version.name}" does not name Service "${stray.name}"`,
      );
    return rollout;
  }

  async function apply(changes: readonly Change[], rollout: Rollout, signal: AbortSignal): Promise<void> {
    for (const change of changes) {
      const { verb, kind } = change.write;
      const refusal = await write(change.write, cluster, signal).catch((error: unknown) => {
        if (verb !== "create" || !isNotFound(error)) throw error;
        throw rejected(`it does not serve ${resourceName(kind)}; install that CRD`);
      });
      if (refusal?.reason === "taken")
        throw new ServerError(
          Status.ABORTED,
          `${refusal.occupant.kind} "${refusal.occupant.metadata.name}" has appeared`,
        );
      if (refusal !== undefined) throw rejected(refusal.message);
      if (change.event) events.record(rollout, change.event);
    }
  }

  /**
   * Targets first, then the Rollout, then guarded writes. If a newer plan has moved a target since it was read, the
   * write conflicts; if it did so before, the Rollout no longer matches. So a late call cannot undo a newer one.
   */
  async function converge(wanted: WantedRoute, reader: Reader, signal: AbortSignal): Promise<RoutePlan> {
    for (let round = 1; ; round++) {
      const plan = await planRoute(wanted, reader);
      if (plan.changes.length === 0 || round > MAX_ROUNDS) return plan;
      await apply(plan.changes, await confirm(wanted), signal);
    }
  }

  /** A refusal tells people what to change, and a cache that lags may lack the Service or the pods that it is about. */
  async function settle(wanted: WantedRoute, checkLive: boolean, signal: AbortSignal): Promise<RoutePlan> {
    try {
      const cached = await converge(wanted, cluster, signal);
      if (!checkLive) return cached;
    } catch (error) {
      if (!(error instanceof RouterConfigError)) throw error;
    }
    return converge(wanted, cluster.live, signal);
  }

  return {
    async route({ rollout, services, split, checkLive }, { signal }) {
      if (!rollout?.namespace || !rollout.name)
        throw new ServerError(Status.INVALID_ARGUMENT, "rollout needs a namespace and a name");
      try {
        const wanted = { rollout, services, split: split && splitOf(rollout, split) };
        const plan = await settle(wanted, checkLive, signal);
        return { services: plan.services, verified: plan.verified };
      } catch (error) {
        if (error instanceof RouterConfigError)
          throw new ServerError(Status.FAILED_PRECONDITION, error.message);
        if (error instanceof ApiError && error.status === 422) throw rejected(error.message);
        // Something that was to be patched has gone, as pods do all the time.
        throw error instanceof ApiError && error.status === 404
          ? new ServerError(Status.ABORTED, error.message)
          : error;
      }
    },
  };
}

function rejected(message: string): ServerError {
  return new ServerError(
    Status.FAILED_PRECONDITION,
    `spec.strategy: the API server refused the route: ${message}`,
  );
}
