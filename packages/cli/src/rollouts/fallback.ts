// The commands on Rollouts fall back on the API server when they cannot use the gateway.
import { ClientError, Status } from "nice-grpc";
import { CliError } from "../cli-error.ts";
import {
  type Cluster,
  directly,
  gatewaysCluster,
  type LoadDirect,
  MAY_BE_ANOTHER,
  type RolloutSession,
} from "../direct.ts";
import { NoAccessError, type Obstacle } from "../endpoint.ts";
import type { CommonOptions } from "../options.ts";
import { inSession, type Session } from "../session.ts";
import { warn } from "../terminal/output.ts";
import { printable } from "../terminal/text.ts";

export interface Fallback {
  readonly loadDirect: LoadDirect;
  /** Looking and going back must work during an outage. Nothing else could take effect until it is over. */
  readonly isForOutages: boolean;
}

interface Detour extends Obstacle {
  readonly cluster: Cluster;
}

const PROBE_MS = 4000;
/** A token of an authenticating proxy means nothing to the cluster, and after many of them the gateway stops asking. */
const REFUSALS = new Set([Status.UNAUTHENTICATED, Status.RESOURCE_EXHAUSTED]);

/**
 * Probes the gateway first, and never falls back after a call: an `undo` whose response was lost must not be repeated.
 */
export async function withFallback(
  options: CommonOptions,
  { loadDirect, isForOutages }: Fallback,
  work: (session: RolloutSession) => Promise<void>,
): Promise<void> {
  const detour = await inSession(options, async (session) => {
    const obstacle = await probe(session, Math.min(options.requestTimeout || Infinity, PROBE_MS));
    const found =
      obstacle && (isForOutages || !obstacle.isOutage) ? await detourAround(obstacle, options) : undefined;
    if (found === undefined) await work(session);
    return found;
  }).catch(async (error: unknown) => {
    if (!(error instanceof NoAccessError)) throw error;
    const found = await detourAround({ isOutage: false, reason: error.message }, options);
    if (found === undefined) throw error;
    return found;
  });
  if (detour === undefined) return;

  const { isOutage, reason, cluster } = detour;
  warn(
    `Slipway's API ${isOutage ? "is unreachable" : "cannot be used"} (${printable(reason)}); using the Kubernetes API directly, at ${cluster.server.origin}`,
  );
  await directly(cluster, options, loadDirect, work);
}

/** Any other response counts as reachable, even an error. */
async function probe({ rollouts, obstacle }: Session, timeoutMs: number): Promise<Obstacle | undefined> {
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    await rollouts.getRollout({ namespace: "", name: "" }, { signal });
  } catch (error) {
    const code = error instanceof ClientError ? error.code : undefined;
    if (signal.aborted || code === Status.DEADLINE_EXCEEDED)
      return { isOutage: true, reason: `no answer within ${timeoutMs} ms` };
    if (!(error instanceof ClientError)) return undefined;
    if (code === Status.UNAVAILABLE) return obstacle() ?? { isOutage: true, reason: error.details };
    if (REFUSALS.has(error.code)) return { isOutage: false, reason: error.details };
  }
  return undefined;
}

/** Undefined if the API server is no way round, so that it is the gateway's error that is shown. */
async function detourAround(
  { isOutage, reason }: Obstacle,
  options: CommonOptions,
): Promise<Detour | undefined> {
  let cluster: Cluster | undefined;
  try {
    cluster = await gatewaysCluster(options);
  } catch {
    return undefined;
  }
  if (cluster === undefined && !isOutage)
    throw new CliError(`${reason}. The Kubernetes API was not tried, since ${MAY_BE_ANOTHER}`);
  return cluster && (await isAccepted(cluster)) ? { isOutage, reason, cluster } : undefined;
}

async function isAccepted({ client }: Cluster): Promise<boolean> {
  const { ApiError } = await import("@slipway/kube");
  return client.call({ method: "GET", path: "/api" }).then(
    () => true,
    (error: unknown) => error instanceof ApiError && error.status !== 401,
  );
}
