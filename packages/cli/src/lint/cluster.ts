import { ApiError, isNotFound } from "@slipway/kube";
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
import type { CommonOptions } from "../options.ts";
import { clientOf } from "../through-cluster.ts";
import type { Entry, LocatedFinding, LintContext } from "./check.ts";

export interface Live extends LintContext {
  /** The objects that users write. Runs, Freight and Promotions are generated, and are not checked. */
  readonly entries: readonly Entry[];
  readonly findings: readonly LocatedFinding[];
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
export async function readCluster(options: CommonOptions, namespace: string | undefined): Promise<Live> {
  const client = clientOf(options);
  const forbidden = new Set<Kind>();

  async function entriesOf(kind: Kind): Promise<Entry[]> {
    try {
      const objects = await client.list(kind, { namespace: kind.namespaced ? namespace : undefined });
      return objects.map((object) => ({ object }));
    } catch (error) {
      if (error instanceof ApiError && error.status === 403) forbidden.add(kind);
      else if (!isNotFound(error)) throw error;
      return [];
    }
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

  try {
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
      findings: [...forbidden].map((kind) => ({
        severity: "warning",
        field: "",
        message: `you may not list ${resourceName(kind)}, so they are not checked`,
      })),
    };
  } finally {
    client.disconnect();
  }
}
