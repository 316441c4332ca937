import { ApiError, isNotFound, type KubeClient } from "@slipway/kube";
import {
  AnalysisTemplate,
  Application,
  ClusterAnalysisTemplate,
  ClusterConfig,
  ClusterPromotionTask,
  controllerOf,
  Deployment,
  Experiment,
  ImageBasedUpgrade,
  type Kind,
  type KubeObject,
  type Listing,
  PodTemplate,
  ProjectConfig,
  PromotionTask,
  ReplicaSet,
  resourceName,
  Rollout,
  Service,
  Stage,
  TrafficTarget,
  Warehouse,
} from "@slipway/resources";
import type { Entry, LocatedFinding, LintContext } from "./check.ts";

export interface Live extends LintContext {
  /** The objects that users write. Runs, Freight and Promotions are generated, and are not checked. */
  readonly entries: readonly Entry[];
  /** About the kinds that could not be listed so far. */
  readonly findings: () => LocatedFinding[];
}

export const WRITTEN: readonly Kind[] = [
  Rollout,
  Experiment,
  AnalysisTemplate,
  ClusterAnalysisTemplate,
  TrafficTarget,
  Warehouse,
  Stage,
  PromotionTask,
  ClusterPromotionTask,
  ProjectConfig,
  ClusterConfig,
  ImageBasedUpgrade,
];
const REFERRED_TO: readonly Kind[] = [Service, Deployment, ReplicaSet, PodTemplate];

/** Reads the API server directly, since Slipway may not be installed. Without a namespace, it reads all of them. */
export async function readCluster(client: KubeClient, namespace: string | undefined): Promise<Live> {
  const forbidden = new Set<Kind>();
  const listings = new Map<string, Promise<Listing<KubeObject>>>();

  function list(kind: Kind, within: string | undefined): Promise<Listing<KubeObject>> {
    const scope = kind.namespaced ? within : undefined;
    const key = `${resourceName(kind)} ${scope}`;
    const listing =
      listings.get(key) ??
      client.list(kind, { namespace: scope }).then(
        (objects) => ({ objects, isComplete: true }),
        (error: unknown) => {
          if (error instanceof ApiError && error.status === 403) forbidden.add(kind);
          else if (!isNotFound(error)) throw error;
          return { objects: [], isComplete: isNotFound(error) };
        },
      );
    listings.set(key, listing);
    return listing;
  }

  async function entriesOf(kind: Kind): Promise<Entry[]> {
    return (await list(kind, namespace)).objects.map((object) => ({ object }));
  }

  /** They are in Argo CD's namespace, which most users may not read. */
  async function applications(): Promise<Entry[]> {
    try {
      return (await client.list(Application)).map((object) => ({ object }));
    } catch (error) {
      if (error instanceof ApiError && [403, 404].includes(error.status)) return [];
      throw error;
    }
  }

  const all = (await Promise.all([...[...WRITTEN, ...REFERRED_TO].map(entriesOf), applications()])).flat();
  if (WRITTEN.every((kind) => forbidden.has(kind)))
    throw new Error("you may list none of the kinds that Slipway reads");
  const isWritten = ({ object }: Entry): boolean =>
    WRITTEN.some(({ kind }) => kind === object.kind) &&
    (object.kind !== Experiment.kind || controllerOf(object) === undefined) &&
    (namespace === undefined || object.metadata.namespace !== undefined);
  return {
    entries: all.filter(isWritten),
    others: all.filter((entry) => !isWritten(entry)),
    isComplete: (kind, within) =>
      !forbidden.has(kind) && (!kind.namespaced || namespace === undefined || within === namespace),
    list,
    findings: () =>
      [...forbidden].map((kind) => ({
        severity: "warning",
        field: "",
        message: `you may not list ${resourceName(kind)}, so they are not checked`,
      })),
  };
}
