import { abortable, childSignal } from "@slipway/async";
import type { ClusterView, Reader } from "@slipway/cluster";
import {
  APP_LABEL,
  isPodActive,
  LOAD_BALANCER_LABEL,
  Pod,
  POD_LABELS_PLUGIN,
  REMOTE_KINDS,
  Rollout,
  Service,
} from "@slipway/resources";
import { Endpoints, slicesOf } from "../../pods/endpoints.ts";
import { rolloutNameOf } from "../../pods/rollout-name.ts";
import { type AppRef, inApp } from "../app.ts";
import { releaseOf } from "../core/weights.ts";
import { cannotRead, type Links, type Obstacle } from "../remote-clusters.ts";

/** An app in one cluster. */
export interface Sighting {
  readonly view: ClusterView;
  readonly service: Service;
  readonly pods: readonly Pod[];
  readonly endpoints: Endpoints;
}

export interface Subject {
  readonly app: AppRef;
  readonly cluster: string;
  /** The releases that have a weight in the cluster. */
  readonly releases: ReadonlyMap<string, number>;
}

export interface ObserveOptions {
  readonly signal: AbortSignal;
  /** Reads from the cluster's API server, not from its cache. */
  readonly live?: boolean;
}

/** A read that failed: nothing on the bus will tell when to try again. */
export interface Unread extends Obstacle {
  readonly isWorthRetrying?: boolean;
}

/** The longest that one cluster's answer can keep a pass from ending. */
export const CLUSTER_DEADLINE_MS = 5000;
/** Listing a large app takes longer, and is done once. */
const LIVE_DEADLINE_MS = 60_000;

/** Never throws, and never waits for a cluster that is known to be down. */
export async function observe(
  subject: Subject,
  links: Links,
  options: ObserveOptions,
): Promise<Sighting | Unread> {
  const reached = links.reach(subject.cluster);
  if ("problem" in reached) return reached;
  const { view } = reached;
  const { signal, abort } = childSignal(
    options.signal,
    options.live ? LIVE_DEADLINE_MS : CLUSTER_DEADLINE_MS,
  );
  const watchdog = setInterval(
    () => view.isFresh(REMOTE_KINDS) || abort(new Error("it has gone silent")),
    500,
  );
  try {
    const found = await abortable(read(subject, options.live ? view.live : view), signal);
    return "problem" in found ? found : { ...found, view };
  } catch (error) {
    return { problem: cannotRead(subject.cluster, error), isWorthRetrying: true };
  } finally {
    clearInterval(watchdog);
    abort();
  }
}

async function read({ app, releases }: Subject, reader: Reader): Promise<Omit<Sighting, "view"> | Obstacle> {
  const services = await reader.list<Service>(Service, inApp(app, { [LOAD_BALANCER_LABEL]: "production" }));
  const [service] = services;
  if (service === undefined || services.length > 1) {
    const selector = `${APP_LABEL}=${app.name},${LOAD_BALANCER_LABEL}=production`;
    return {
      problem: `expected 1 /v1, Kind=Service for selector "${selector}", got ${services.length} instead`,
    };
  }

  const [pods, slices] = await Promise.all([reader.list<Pod>(Pod, inApp(app)), slicesOf(reader, service)]);
  const ours = pods.filter((pod) => isPodActive(pod) && hasWeight(pod, releases));
  for (const name of [...new Set(ours.flatMap((pod) => rolloutNameOf(pod) ?? []))].toSorted()) {
    const rollout = await reader.get(Rollout, { namespace: app.namespace, name });
    if (rollout?.spec.strategy?.canary?.trafficRouting?.plugins?.[POD_LABELS_PLUGIN] !== undefined)
      return {
        problem: `the pods of Rollout "${app.namespace}/${name}" are routed by ${POD_LABELS_PLUGIN}, which moves the same label`,
      };
  }
  return { service, pods, endpoints: new Endpoints(slices) };
}

function hasWeight(pod: Pod, releases: Subject["releases"]): boolean {
  const release = releaseOf(pod);
  return release !== undefined && releases.has(release);
}
