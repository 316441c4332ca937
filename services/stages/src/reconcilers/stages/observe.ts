import { randomUUID } from "node:crypto";
import type { Reader } from "@slipway/cluster";
import { isPathSegment, type KubeClient } from "@slipway/kube";
import {
  AnalysisRun,
  Application,
  Freight,
  KARGO,
  keyOf,
  namespaceOf,
  Project,
  ProjectConfig,
  Promotion,
  type Kind,
  Namespace,
  refOf,
  Stage,
  Warehouse,
} from "@slipway/resources";
import type { ObservePass } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { isInShard } from "../../model/shard.ts";
import { rolloutIssues } from "../../clients/argo-cd/rollouts.ts";
import { membershipError } from "../projects/membership.ts";
import { policyFor } from "../projects/policy.ts";
import { labelValue } from "../promotions/names.ts";
import { checkedApplications, healthAfter } from "./health.ts";
import { byStage } from "./indexes.ts";
import type { EffectError, Observed } from "./observed.ts";
import { withPromotionRecorded } from "./queue.ts";
import { isUnproven } from "./verification.ts";

export const STAGE_INPUTS: readonly Kind[] = [
  Stage,
  Freight,
  Promotion,
  AnalysisRun,
  Application,
  Project,
  ProjectConfig,
  Namespace,
];

export async function observe(
  { key, reader, rejections }: ObservePass<EffectError>,
  { cluster, client, scope }: StagesContext,
): Promise<Observed | undefined> {
  const stage = await reader.get(Stage, refOf(key));
  if (stage === undefined || !isInShard(stage, scope)) return undefined;
  const observed = await withRollouts(await observeStage(stage, reader, cluster), client);
  return { ...observed, effectError: rejections.at(-1) };
}

/** Warehouses affect only a message, so they are read from `cache` even while a plan is confirmed. */
export async function observeStage(stage: Stage, reader: Reader, cache: Reader): Promise<Observed> {
  const namespace = namespaceOf(stage);
  const [promotions, freight, runs, config, project, error, warehouses] = await Promise.all([
    reader.list(Promotion, { namespace, where: { index: byStage, values: [keyOf(stage.metadata)] } }),
    reader.list(Freight, { namespace }),
    reader.list(AnalysisRun, {
      namespace,
      selector: { matchLabels: { [KARGO.stage]: labelValue(stage.metadata.name) } },
    }),
    reader.get(ProjectConfig, { namespace, name: namespace }),
    reader.get(Project, { name: namespace }),
    membershipError(namespace, reader),
    cache.list(Warehouse, { namespace }),
  ]);

  // Read after the Promotions, so that an Application is never from before the sync that one of them reports.
  const { lastPromotion } = withPromotionRecorded(stage.status ?? {}, promotions);
  const checked = checkedApplications(lastPromotion).filter((ref) =>
    [ref.namespace, ref.name].every(isPathSegment),
  );
  const applications = await Promise.all(checked.map((ref) => reader.get(Application, ref)));

  const policy = policyFor(stage, config, project);
  return {
    stage,
    promotions,
    freight,
    runs,
    applications: applications.filter((application) => application !== undefined),
    missingWarehouses: stage.spec.requestedFreight
      .map(({ origin }) => origin.name)
      .filter((name) => !warehouses.some(({ metadata }) => metadata.name === name)),
    autoPromotion: policy?.autoPromotionEnabled ?? false,
    autoRollback: policy?.autoRollback,
    membershipError: error,
    unusedId: randomUUID(),
  };
}

/** This service does not cache Rollouts, so it reads them only when nothing else delays a verification. */
async function withRollouts(observed: Observed, client: KubeClient): Promise<Observed> {
  const { stage, promotions, applications } = observed;
  const status = withPromotionRecorded(stage.status ?? {}, promotions);
  if (status.currentPromotion || !isUnproven(status, stage)) return observed;
  if (healthAfter(status.lastPromotion, applications, {})?.status !== "Healthy") return observed;
  const issues = applications.map(
    async (application) => [keyOf(application.metadata), await rolloutIssues(application, client)] as const,
  );
  return { ...observed, rolloutIssues: Object.fromEntries(await Promise.all(issues)) };
}
