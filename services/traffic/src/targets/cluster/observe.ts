import { abortable, childSignal } from "@slipway/async";
import type { ClusterView, Reader } from "@slipway/cluster";
import {
  APP_LABEL,
  AppPod,
  isPodActive,
  LOAD_BALANCER_LABEL,
  type Pod,
  Rollout,
  Service,
} from "@slipway/resources";
import { mayBeShortened, shortened } from "@slipway/resources/generated-names";
import { POD_LABELS_PLUGIN } from "@slipway/routers";
import { Endpoints, rolloutStemOf, slicesOf } from "@slipway/routers/pods";
import type { ObservePass } from "@slipway/runtime";
import { type AppRef, inApp } from "../app.ts";
import { releaseOf } from "../core/weights.ts";
import { cannotRead, type ClusterError, type RemoteClusters } from "../remote-clusters.ts";

/** An app's objects in one cluster. */
export interface AppState {
  readonly view: ClusterView;
  readonly service: Service;
  readonly pods: readonly Pod[];
  readonly endpoints: Endpoints;
}

export interface AppInCluster {
  readonly app: AppRef;
  readonly cluster: string;
  /** The releases that have a weight in the cluster. */
  readonly releases: ReadonlyMap<string, number>;
}

/** The longest that one call to a cluster can delay the end of a pass. */
export const CLUSTER_DEADLINE_MS = 5000;
/** Listing a large app from the API server takes longer, and is done only for a newly gained key. */
const LIVE_DEADLINE_MS = 60_000;

/** Never throws, and never waits for a cluster that is known to be down. */
export async function observeCluster(
  subject: AppInCluster,
  remotes: RemoteClusters,
  pass: Pick<ObservePass, "signal" | "readerOf"> & { readonly isFresh: (view: ClusterView) => boolean },
): Promise<AppState | ClusterError> {
  const remote = remotes.viewOf(subject.cluster, pass.isFresh);
  if ("error" in remote) return remote;
  const { view } = remote;
  const reader = pass.readerOf(view);
  const { signal, abort } = childSignal(
    pass.signal,
    reader === view ? CLUSTER_DEADLINE_MS : LIVE_DEADLINE_MS,
  );
  const watchdog = setInterval(() => pass.isFresh(view) || abort(new Error("it has gone silent")), 500);
  try {
    const found = await abortable(read(subject, reader), signal);
    return "error" in found ? found : { ...found, view };
  } catch (error) {
    return { error: cannotRead(subject.cluster, error), shouldRetry: true };
  } finally {
    clearInterval(watchdog);
    abort();
  }
}

async function read(
  { app, releases }: AppInCluster,
  reader: Reader,
): Promise<Omit<AppState, "view"> | ClusterError> {
  const services = await reader.list<Service>(Service, inApp(app, { [LOAD_BALANCER_LABEL]: "production" }));
  const [service] = services;
  if (service === undefined || services.length > 1) {
    const selector = `${APP_LABEL}=${app.name},${LOAD_BALANCER_LABEL}=production`;
    return {
      error: `expected 1 /v1, Kind=Service for selector "${selector}", got ${services.length} instead`,
    };
  }

  const [pods, slices] = await Promise.all([reader.list<Pod>(AppPod, inApp(app)), slicesOf(reader, service)]);
  const ours = pods.filter((pod) => isPodActive(pod) && hasWeight(pod, releases));
  const stems = new Set(ours.flatMap((pod) => rolloutStemOf(pod) ?? []));
  for (const stem of [...stems].toSorted()) {
    const rollout = await rolloutOf(stem, app.namespace, reader);
    if (rollout?.spec.strategy?.canary?.trafficRouting?.plugins?.[POD_LABELS_PLUGIN] !== undefined)
      return {
        error: `the pods of Rollout "${app.namespace}/${rollout.metadata.name}" are routed by ${POD_LABELS_PLUGIN}, which moves the same label`,
      };
  }
  return { service, pods, endpoints: new Endpoints(slices) };
}

/** A cluster's user may have no right to list Rollouts, so that is kept for a name that was too long for its sets. */
async function rolloutOf(stem: string, namespace: string, reader: Reader): Promise<Rollout | undefined> {
  const named = await reader.get(Rollout, { namespace, name: stem });
  if (named !== undefined || !mayBeShortened(stem)) return named;
  return (await reader.list(Rollout, { namespace })).find(
    ({ metadata }) => shortened(metadata.name) === stem,
  );
}

function hasWeight(pod: Pod, releases: AppInCluster["releases"]): boolean {
  const release = releaseOf(pod);
  return release !== undefined && releases.has(release);
}
