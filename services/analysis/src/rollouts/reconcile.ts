import { messageOf, TokenBucket } from "@slipway/async";
import type { Rejection } from "@slipway/cluster/writes";
import {
  AnalysisRun,
  CACHED_KINDS,
  Experiment,
  isCompleted,
  Job,
  type Kind,
  namespaceOf,
  refOf,
  ReplicaSet,
  Rollout,
} from "@slipway/resources";
import type { ControllerPass, Reconciled } from "@slipway/runtime";
import { ClientError, Status } from "nice-grpc";
import type { AnalysisContext } from "../service/context.ts";
import { execute } from "./execute.ts";
import { observe } from "./observe.ts";
import {
  hasFailed,
  type Observed,
  type Plan,
  type RouteReport,
  type WantedRoute,
  warning,
} from "./observed.ts";
import { plan } from "./plan.ts";
import type { Router } from "./router.ts";
import type { Setbacks } from "./setbacks.ts";
import { PROGRESS_REPORTS, thrifty } from "./thrift.ts";

export const ROLLOUT_INPUTS: readonly Kind[] = CACHED_KINDS.analysis.filter((kind) => kind !== Job);

/** Observes, plans and acts, until a plan has been carried out or found empty. */
export class RolloutReconciler {
  readonly #context: AnalysisContext;
  readonly #router: Router;
  readonly #setbacks: Setbacks;
  readonly #progressReports = new TokenBucket(PROGRESS_REPORTS);

  /** The route last carried out for each Rollout that is being updated, or "" while it is not known what was. */
  readonly #routed = new Map<string, string>();

  constructor(context: AnalysisContext, router: Router, setbacks: Setbacks) {
    this.#context = context;
    this.#router = router;
    this.#setbacks = setbacks;
  }

  async reconcile(key: string, pass: ControllerPass): Promise<Reconciled> {
    const { cluster, scope } = this.#context;
    const refusals: Rejection[] = [];
    let confirmed = false;
    let liveTemplates = false;
    let routeFailure: unknown;
    let routerFault: string | undefined;

    for (;;) {
      const rollout = await cluster.get(Rollout, refOf(key));
      if (rollout === undefined || !scope.handles(rollout)) {
        this.forget(key);
        return {};
      }
      const observed = {
        ...(await observe(rollout, cluster, liveTemplates ? cluster.live : cluster)),
        refusals,
        routerFault,
        fresh: cluster.isFresh(ROLLOUT_INPUTS),
      };
      const now = Date.now();
      const mustConfirm = ({ needsConfirmation, effects }: Plan): boolean =>
        !confirmed && (needsConfirmation === true || (pass.justGained && effects.length > 0));

      let next = plan(observed, now);
      if (next.route !== undefined && !mustConfirm(next)) {
        const route = await this.#route(key, rollout, next.route, pass).catch((error: unknown) => {
          routeFailure = error;
          const isFault = error instanceof ClientError && error.code === Status.FAILED_PRECONDITION;
          return { failed: true, fault: isFault ? error.details : undefined } as const;
        });
        if (routeFailure instanceof ClientError && routeFailure.code === Status.ABORTED) {
          cluster.doubt(Rollout, rollout.metadata);
          return { wakeAt: now };
        }
        if (routerFault === undefined && hasFailed(route) && route.fault !== undefined) {
          routerFault = route.fault;
          continue;
        }
        next = plan({ ...observed, route }, now);
      }
      // A run keeps its metrics for good, and the cache may lack an edit that was applied together with the release.
      const mustReadTemplates: boolean = !liveTemplates && startsRun(next);
      if (mustConfirm(next) || mustReadTemplates) {
        await this.#reread(observed);
        confirmed = true;
        liveTemplates ||= mustReadTemplates;
        continue;
      }

      next = thrifty(next, this.#progressReports, now);
      if (next.effects.length > 0) for (const remark of next.remarks ?? []) pass.log.info(remark);
      const refusal = await execute(next.effects, rollout, this.#context, pass);
      if (refusal !== undefined) {
        if (!isNews(refusal, refusals))
          throw this.#report(key, rollout, "ReconciliationError", new Error(describe(refusal)));
        refusals.push(refusal);
        continue;
      }
      // What can be done without the traffic service has been. Failing now has the rest tried again.
      if (routeFailure !== undefined) throw this.#report(key, rollout, "TrafficRoutingError", routeFailure);
      return this.#done(key, { wakeAt: next.wakeAt, wrote: next.effects.length > 0 });
    }
  }

  forget(key: string): void {
    this.#setbacks.clear(key);
    this.#routed.delete(key);
  }

  /** The replica that answers may not have heard what another did for the last route, so a new one is checked live. */
  async #route(
    key: string,
    rollout: Rollout,
    wanted: WantedRoute,
    { signal }: ControllerPass,
  ): Promise<RouteReport> {
    const [asked, last] = [JSON.stringify(wanted), this.#routed.get(key)];
    const isUpdating = rollout.status?.stableRS !== rollout.status?.currentPodHash;
    const checkLive = last === undefined ? isUpdating : last !== asked;
    if (checkLive) this.#routed.set(key, "");
    const report = await this.#router(rollout, wanted, { checkLive, signal });
    if (isUpdating) this.#routed.set(key, asked);
    else this.#routed.delete(key);
    return report;
  }

  /** A write is guarded only by the version of what it writes. These are the other objects that decided it. */
  async #reread({ rollout, replicaSets, runs, experiments }: Observed): Promise<void> {
    const { cluster } = this.#context;
    const { stableRS, currentPodHash } = rollout.status ?? {};
    const setNames = new Set([
      ...replicaSets.filter(({ spec }) => spec.replicas > 0).map(({ metadata }) => metadata.name),
      // If the cache lacks the stable set, it is taken for lost; if the latest, it begins again.
      ...[stableRS, currentPodHash].flatMap((hash) => (hash ? `${rollout.metadata.name}-${hash}` : [])),
    ]);
    await Promise.all([
      cluster.refresh(Rollout, rollout.metadata),
      ...[...setNames].map((name) => cluster.refresh(ReplicaSet, { namespace: namespaceOf(rollout), name })),
      ...runs
        .filter(({ status }) => !isCompleted(status?.phase))
        .map(({ metadata }) => cluster.refresh(AnalysisRun, metadata)),
      ...experiments
        .filter(({ status }) => !isCompleted(status?.phase))
        .map(({ metadata }) => cluster.refresh(Experiment, metadata)),
    ]);
  }

  #report(key: string, rollout: Rollout, reason: string, error: unknown): unknown {
    const message =
      error instanceof ClientError ? `the traffic service failed: ${error.details}` : messageOf(error);
    const gist = error instanceof ClientError && error.code === Status.UNAVAILABLE ? reason : message;
    if (this.#setbacks.note(key, gist, message))
      this.#context.events.record(rollout, warning(reason, message));
    return error;
  }

  #done(key: string, result: Reconciled): Reconciled {
    this.#setbacks.clear(key);
    return result;
  }
}

function startsRun({ effects }: Plan): boolean {
  return effects.some(({ action }) => action.verb === "create" && action.kind === AnalysisRun);
}

/** A refusal that comes again is one that the plan has no answer to. */
function isNews(refusal: Rejection, earlier: readonly Rejection[]): boolean {
  return !earlier.some((each) => describe(each) === describe(refusal));
}

function describe(refusal: Rejection): string {
  return refusal.reason === "taken"
    ? `${refusal.occupant.kind} "${refusal.occupant.metadata.name}" already exists`
    : refusal.message;
}
