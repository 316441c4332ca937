import { Application, Promotion, refOf, Stage } from "@slipway/resources";
import type { ObservePass } from "@slipway/runtime";
import { stagesAuthorizedBy } from "../../clients/argo-cd/authorized-stages.ts";
import { isSyncing } from "../../clients/argo-cd/report.ts";
import type { StagesContext } from "../../context.ts";
import { isInShard } from "../../model/shard.ts";
import {
  clusterIdOf,
  isRequestedBySlipway,
  type Requester,
  requesterOf,
} from "../../steps/argocd/requester.ts";

export interface Observed {
  readonly application: Application;
  readonly request: Requester;
  /** The Promotions with the requester's name, in the Projects that the request can be from. */
  readonly promotions: readonly Promotion[];
  readonly clusterId: string;
}

export async function observe(
  { key, reader }: ObservePass<unknown>,
  { cluster, scope }: StagesContext,
): Promise<Observed | undefined> {
  const application = await reader.get(Application, refOf(key));
  const request = application && openRequestOf(application);
  if (application === undefined || request === undefined) return undefined;

  const { identity, promotion: name } = request;
  const projects = identity
    ? [identity.project]
    : stagesAuthorizedBy(application).map(({ namespace }) => namespace);
  const found = await Promise.all(projects.map((namespace) => reader.get(Promotion, { namespace, name })));
  const promotions = found.filter((each) => each !== undefined);
  for (const promotion of promotions) {
    const stage = await reader.get(Stage, {
      namespace: promotion.metadata.namespace,
      name: promotion.spec.stage,
    });
    if (!isInShard(stage ?? promotion, scope)) return undefined;
  }
  return { application, request, promotions, clusterId: await clusterIdOf(cluster) };
}

/** Who asked for the Application's unfinished operation, if Slipway did and has not yet ended it. */
export function openRequestOf(application: Application): Requester | undefined {
  const { operation, status } = application;
  const isEnding = operation !== undefined && status?.operationState?.phase === "Terminating";
  return isSyncing(application) && !isEnding && isRequestedBySlipway(application)
    ? requesterOf(application)
    : undefined;
}
