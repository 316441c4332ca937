import {
  AnalysisRun,
  AnalysisTemplate,
  Application,
  ApplicationHealth,
  Cluster,
  ClusterAnalysisTemplate,
  ClusterConfig,
  Deployment,
  EndpointSlice,
  Experiment,
  Freight,
  ImageBasedUpgrade,
  Job,
  JobPod,
  type Kind,
  Namespace,
  PodTemplate,
  Project,
  ProjectConfig,
  Promotion,
  ReplicaSet,
  Rollout,
  RoutedPod,
  Service,
  type ServiceName,
  Stage,
  TrafficTarget,
  Warehouse,
} from "@slipway/resources";
import { ROUTER_KINDS } from "@slipway/routers";

/** The kinds that each subscriber caches. */
export const CACHED_KINDS = {
  analysis: [
    Rollout,
    Experiment,
    AnalysisRun,
    AnalysisTemplate,
    ClusterAnalysisTemplate,
    ReplicaSet,
    Deployment,
    PodTemplate,
    RoutedPod,
    Job,
    JobPod,
    Service,
  ],
  traffic: [
    Rollout,
    Service,
    EndpointSlice,
    RoutedPod,
    TrafficTarget,
    Cluster,
    ...ROUTER_KINDS.map(({ kind }) => kind),
  ],
  stages: [
    Project,
    ProjectConfig,
    ClusterConfig,
    Namespace,
    Warehouse,
    Freight,
    Stage,
    Promotion,
    Application,
    ApplicationHealth,
    AnalysisRun,
  ],
  ibu: [ImageBasedUpgrade, Job, AnalysisRun],
} satisfies Record<Exclude<ServiceName, "gateway">, readonly Kind[]>;

/** The kinds that the gateway puts on the bus. */
export const PUBLISHED_KINDS: readonly Kind[] = [...new Set<Kind>(Object.values(CACHED_KINDS).flat())];

/** The kinds that `WatchResources` offers, where these are published. It offers a whole kind in place of a subset. */
export function watchableAmong(published: readonly Kind[]): Kind[] {
  return [...new Set(published.map((kind) => kind.subset?.of ?? kind))];
}
