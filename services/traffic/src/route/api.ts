import { Alb, type Overwrite, type RouteServiceService } from "@slipway/api/traffic";
import { evenIfSetAside, type Reader, SetAsideError } from "@slipway/cluster";
import { write } from "@slipway/cluster/writes";
import { ApiError, isNotFound } from "@slipway/kube";
import { resourceName, Rollout, servicesNamedBy } from "@slipway/resources";
import { type Change, type Pacing, RouterConfigError } from "@slipway/routers";
import type { Handlers, Manager } from "@slipway/service";
import { ServerError, Status } from "nice-grpc";
import { isWriteTo, overwritesBehind } from "./overwrites.ts";
import { planRoute, type RoutePlan, type WantedRoute } from "./plan.ts";
import { splitOf } from "./request.ts";
import { notingVersions, versionOf } from "./versions.ts";

/**
 * Some changes can be planned only after others are written. Changes left after this many rounds make the route
 * unverified.
 */
const MAX_ROUNDS = 4;
/** The start of a wait is read from an annotation, which may hold any time. */
const MAX_RECHECK_MS = 60_000;

/** What one call has been told about other writers, and what it has found out. */
interface Repairs {
  readonly isRepeat: boolean;
  readonly leave: readonly Overwrite[];
  found?: Overwrite[];
}

/** How this service waits for load balancers. */
export interface LoadBalancers extends Pick<Pacing, "aws" | "settleMs"> {
  readonly now: () => number;
}

interface Call extends WantedRoute, Pick<Pacing, "isUrgent" | "describe"> {
  readonly earlierVersions: readonly string[];
}

interface Converged extends RoutePlan {
  readonly versions: ReadonlySet<string>;
}

export function routeApi(
  { client, cluster, events }: Manager,
  balancers?: LoadBalancers,
): Handlers<RouteServiceService> {
  async function checkPreconditions(wanted: WantedRoute): Promise<Rollout> {
    const { rollout: version } = wanted;
    const rollout = await evenIfSetAside(cluster.refresh(Rollout, version));
    if (
      rollout?.metadata.uid !== version.uid ||
      rollout.metadata.resourceVersion !== version.resourceVersion
    ) {
      throw new ServerError(Status.ABORTED, "the Rollout has changed since this was planned");
    }
    const unnamed = unnamedIn(wanted, rollout);
    if (unnamed !== undefined)
      throw new ServerError(
        Status.INVALID_ARGUMENT,
        `Rollout "${version.name}" does not name Service "${unnamed}"`,
      );
    return rollout;
  }

  /** The cached Rollout, if the caller's own write of it has confirmed its version for all of these changes. */
  async function confirmedByCaller(wanted: Call, changes: readonly Change[]): Promise<Rollout | undefined> {
    const isCovered = ({ write }: Change): boolean =>
      write.verb !== "create" && wanted.earlierVersions.includes(versionOf(write.object));
    if (!changes.every(isCovered)) return undefined;
    const rollout = await evenIfSetAside(cluster.get(Rollout, wanted.rollout));
    if (rollout?.metadata.uid !== wanted.rollout.uid) return undefined;
    const isLate = BigInt(rollout.metadata.resourceVersion) > BigInt(wanted.rollout.resourceVersion);
    return !isLate && unnamedIn(wanted, rollout) === undefined ? rollout : undefined;
  }

  async function apply(changes: readonly Change[], rollout: Rollout, signal: AbortSignal): Promise<void> {
    for (const change of changes) {
      const { verb, kind } = change.write;
      const rejection = await write(change.write, cluster, signal).catch((error: unknown) => {
        if (verb !== "create" || !isNotFound(error)) throw error;
        throw rejected(`it does not serve ${resourceName(kind)}; install that CRD`);
      });
      if (rejection?.reason === "taken")
        throw new ServerError(
          Status.ABORTED,
          `${rejection.occupant.kind} "${rejection.occupant.metadata.name}" has appeared`,
        );
      if (rejection !== undefined) throw rejected(rejection.message);
      if (change.event) events.record(rollout, change.event);
    }
  }

  /**
   * Each round reads the targets, checks the Rollout's version live, and then writes with resourceVersion
   * preconditions. If a newer call changed a target after it was read, the write conflicts. If it did so before, the
   * Rollout's version differs. So a late call cannot undo a newer one. The caller's own write of the Rollout is as good
   * as that check, for a target that has not changed since before it. The driver cannot run this, because it
   * confirms once and reads the targets after that.
   */
  async function converge(
    wanted: Call,
    repairs: Repairs,
    reader: Reader,
    signal: AbortSignal,
  ): Promise<Converged> {
    for (let round = 1; ; round++) {
      const { isUrgent, describe } = wanted;
      const versions = new Set<string>();
      const plan = await planRoute(
        wanted,
        notingVersions(reader, versions),
        balancers && { ...balancers, now: balancers.now(), isUrgent, describe },
      );
      const changes = plan.changes.filter((change) => !isLeft(change, repairs));
      if (changes.length === 0 || round > MAX_ROUNDS) return { ...plan, versions };
      if (repairs.isRepeat)
        repairs.found ??= await overwritesBehind(
          changes.filter(({ wasHeld }) => !wasHeld).map((change) => change.write),
          client,
        );
      const rollout = (await confirmedByCaller(wanted, changes)) ?? (await checkPreconditions(wanted));
      await apply(changes, rollout, signal);
    }
  }

  /** A stale cache may lack a Service or pods, so a config error is checked live before a user is shown it. */
  async function routeCachedThenLive(
    wanted: Call,
    repairs: Repairs,
    checkLive: boolean,
    signal: AbortSignal,
  ): Promise<Converged> {
    try {
      const cached = await converge(wanted, repairs, cluster, signal);
      if (!checkLive) return cached;
    } catch (error) {
      if (!isConfigError(error)) throw error;
    }
    return converge(wanted, repairs, cluster.live, signal);
  }

  return {
    async route(
      { rollout, services, split, checkLive, earlierVersions, isRepeat, leave, isUrgent, describeAlbs },
      { signal },
    ) {
      if (!rollout?.namespace || !rollout.name)
        throw new ServerError(Status.INVALID_ARGUMENT, "rollout needs a namespace and a name");
      try {
        const wanted = {
          rollout,
          services,
          split: split && splitOf(rollout, split),
          earlierVersions,
          isUrgent,
          describe: describeAlbs,
        };
        const repairs: Repairs = { isRepeat, leave };
        const plan = await routeCachedThenLive(wanted, repairs, checkLive, signal);
        return {
          services: plan.services,
          verified: plan.verified,
          selectors: [...(plan.selectors ?? [])],
          recheckAfterMs:
            balancers && plan.recheckAt
              ? Math.min(Math.max(plan.recheckAt - balancers.now(), 1), MAX_RECHECK_MS)
              : 0,
          albs: (plan.albs ?? []).map((alb) => Alb.fromPartial(alb)),
          versions: [...plan.versions],
          overwrites: repairs.found ?? [],
          isIncomplete: plan.changes.some((change) => isLeft(change, repairs)),
        };
      } catch (error) {
        if (isConfigError(error)) throw new ServerError(Status.FAILED_PRECONDITION, error.message);
        if (error instanceof ApiError && error.status === 422) throw rejected(error.message);
        // An object was deleted before it could be patched, which is common for pods.
        throw error instanceof ApiError && error.status === 404
          ? new ServerError(Status.ABORTED, error.message)
          : error;
      }
    },
  };
}

function unnamedIn({ services }: WantedRoute, rollout: Rollout): string | undefined {
  return services.find(({ name }) => !servicesNamedBy(rollout).includes(name))?.name;
}

function isLeft(change: Change, { leave }: Repairs): boolean {
  return leave.some((overwrite) => isWriteTo(change.write, overwrite));
}

function isConfigError(error: unknown): error is Error {
  return error instanceof RouterConfigError || error instanceof SetAsideError;
}

function rejected(message: string): ServerError {
  return new ServerError(
    Status.FAILED_PRECONDITION,
    `spec.strategy: the API server refused the route: ${message}`,
  );
}
