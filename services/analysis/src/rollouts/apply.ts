import type { TokenBucket } from "@slipway/async";
import { write } from "@slipway/cluster/writes";
import { type PodSpec, Rollout } from "@slipway/resources";
import type { Outcome, Pass } from "@slipway/runtime";
import { Status } from "nice-grpc";
import type { AnalysisContext } from "../service/context.ts";
import { hasCode, routingError } from "./errors.ts";
import type { LastRoutes } from "./last-routes.ts";
import { observePods } from "./observe.ts";
import { type Effect, hasFailed, type Observed, type PassRejection, type WantedRoute } from "./observed.ts";
import type { Overwrites } from "./overwrites.ts";
import type { Respelling } from "./respelling.ts";
import { evict } from "./restart/evict.ts";
import type { Router } from "./router.ts";

export interface ApplyPorts extends Pick<AnalysisContext, "client" | "cluster"> {
  readonly router: Router;
  readonly progressWriteLimit: TokenBucket;
  readonly lastRoutes: LastRoutes;
  readonly overwrites: Overwrites;
  readonly respelling: Respelling;
}

export async function apply(
  { action, logs = [], mayWaitUntil = 0, plansOn }: Effect,
  observed: Observed,
  pass: Pass,
  ports: ApplyPorts,
): Promise<Outcome<Observed, PassRejection> | void> {
  if (action.verb === "route") return route(action.wanted, observed, pass, ports);
  if (action.verb === "readPods") return readPods(observed, action.mayLag, ports);
  if (action.verb === "respell") return respell(observed.rollout, action.spec, pass, ports);

  const { signal, log } = pass;
  for (const line of logs) log.info(line);
  if (mayWaitUntil > Date.now()) ports.progressWriteLimit.spend();
  if (plansOn && action.verb === "patch") {
    const options = { signal, subresource: "status" };
    const rollout = await ports.cluster.patch(Rollout, observed.rollout, action.patch, options);
    ports.lastRoutes.afterWrite(pass.key, rollout);
    return { reply: { rollout } };
  }
  const rejection =
    action.verb === "evict"
      ? await evict(action.pod, ports, signal)
      : await write(action, ports.cluster, signal);
  if (rejection !== undefined) return { rejection };
  log[action.verb === "patch" && action.subresource ? "debug" : "info"](describe(action));
}

/** The route is asked for again, since the pods may call for another than the one that was reported on. */
async function readPods(
  observed: Observed,
  mayLag: boolean,
  { cluster }: ApplyPorts,
): Promise<Outcome<Observed>> {
  const route = hasFailed(observed.route) ? observed.route : undefined;
  return { reply: { ...(await observePods(observed, cluster, mayLag)), route } };
}

/** The write may change nothing and so wake nobody, which is why it asks for the next pass. */
async function respell(
  rollout: Rollout,
  spec: PodSpec,
  { signal, log }: Pass,
  { respelling, cluster }: ApplyPorts,
): Promise<{ wakeAt: number }> {
  await respelling.store(rollout, spec, signal).finally(() => cluster.invalidate(Rollout, rollout.metadata));
  log.info("stored the pod spec in canonical form, for Argo CD");
  return { wakeAt: Date.now() };
}

async function route(
  wanted: WantedRoute,
  { rollout, routeRejection }: Observed,
  pass: Pass,
  ports: ApplyPorts,
): Promise<Outcome<Observed, PassRejection>> {
  try {
    const repairs = ports.overwrites.beforeCall(pass.key, wanted, rollout, Date.now());
    const continuity = ports.lastRoutes.beforeCall(pass.key, wanted, rollout);
    const {
      overwrites = [],
      versions = [],
      isIncomplete,
      ...report
    } = await ports.router(rollout, wanted, { ...repairs, ...continuity, signal: pass.signal });
    ports.lastRoutes.afterCall(pass.key, wanted, rollout, versions);
    ports.overwrites.afterCall(pass.key, wanted, rollout, overwrites, Date.now());
    const contest = ports.overwrites.contestOf(pass.key, Date.now());
    return { reply: { route: isIncomplete ? { error: undefined } : report, contest } };
  } catch (cause) {
    if (hasCode(cause, Status.ABORTED)) {
      ports.cluster.invalidate(Rollout, rollout.metadata);
      return { wakeAt: Date.now() };
    }
    const error = routingError(cause);
    // After one rejection the plan has no simpler route to ask for, so a second counts as an outage does.
    return hasCode(cause, Status.FAILED_PRECONDITION) && routeRejection === undefined
      ? { rejection: { reason: "route", message: cause.details, error } }
      : { reply: { route: { error } } };
  }
}

function describe(action: Exclude<Effect["action"], { verb: "route" | "respell" | "readPods" }>): string {
  switch (action.verb) {
    case "create":
      return `created ${action.kind.kind} ${action.draft.metadata.name}`;
    case "patch": {
      const { replicas, terminate } = (action.patch["spec"] ?? {}) as {
        replicas?: number;
        terminate?: boolean;
      };
      const target = `${action.kind.kind} ${action.object.metadata.name}`;
      return terminate
        ? `cancelled ${target}`
        : replicas === undefined
          ? `updated ${target}`
          : `scaled ${target} to ${replicas}`;
    }
    case "delete":
      return `deleted ${action.kind.kind} ${action.object.metadata.name}`;
    case "evict":
      return `evicted Pod ${action.pod.metadata.name}`;
  }
}
