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
  type Stage,
  Warehouse,
} from "@slipway/resources";
import { rolloutIssues } from "../../clients/argo-cd/rollouts.ts";
import { membershipError } from "../projects/membership.ts";
import { policyFor } from "../projects/policy.ts";
import { labelValue } from "../promotions/names.ts";
import { checkedApplications, healthAfter } from "./health.ts";
import { byStage } from "./indexes.ts";
import type { Observed } from "./observed.ts";
import { withPromotionRecorded } from "./queue.ts";
import { isUnproven } from "./verification.ts";

/** `cache` is for what only words a message. */
export async function observe(stage: Stage, reader: Reader, cache: Reader): Promise<Observed> {
  const namespace = namespaceOf(stage);
  const [promotions, freight, runs, config, project, problem, warehouses] = await Promise.all([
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
    membershipError: problem,
    unusedId: randomUUID(),
  };
}

/** Rollouts are not cached here, so they are read only when they alone can hold up a verification. */
export async function withRollouts(observed: Observed, client: KubeClient): Promise<Observed> {
  const { stage, promotions, applications } = observed;
  const status = withPromotionRecorded(stage.status ?? {}, promotions);
  if (status.currentPromotion || !isUnproven(status, stage)) return observed;
  if (healthAfter(status.lastPromotion, applications, {})?.status !== "Healthy") return observed;
  const issues = applications.map(
    async (application) => [keyOf(application.metadata), await rolloutIssues(application, client)] as const,
  );
  return { ...observed, rolloutIssues: Object.fromEntries(await Promise.all(issues)) };
}
