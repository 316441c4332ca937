import { randomUUID } from "node:crypto";
import type { Reader } from "@slipway/cluster";
import { isPathSegment, type KubeClient } from "@slipway/kube";
import {
  AnalysisRun,
  Application,
  Freight,
  isCompleted,
  isDeleting,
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
import { limitMessage } from "../../model/offload-once.ts";
import { isInShard } from "../../model/shard.ts";
import { rolloutIssues } from "../../clients/argo-cd/rollouts.ts";
import { listSelectively } from "../../clients/kubernetes/list-selectively.ts";
import { membershipError } from "../projects/membership.ts";
import { readPolicy } from "../projects/read-policies.ts";
import { labelValue } from "../promotions/names.ts";
import { isFinished } from "../promotions/phase.ts";
import { checkedApplications, healthAfter } from "./health.ts";
import { byStage, byStageLabel } from "./indexes.ts";
import { type EffectError, latestVerification, type Observed } from "./observed.ts";
import { withPromotionRecorded } from "./queue.ts";
import { readFreight } from "./read-freight.ts";
import { isUnfinished, isUnproven, serves } from "./verification.ts";
import { faultyWindows, READ_WINDOWS, type Windows, WINDOWS_ANNOTATION } from "./windows.ts";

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
  context: StagesContext,
): Promise<Observed | undefined> {
  const { client, scope } = context;
  const stage = await reader.get(Stage, refOf(key));
  if (stage === undefined || !isInShard(stage, scope)) return undefined;
  const observed = await withRollouts(await observeStage(stage, reader, context), client);
  return { ...observed, effectError: rejections.at(-1) };
}

export async function observeStage(stage: Stage, reader: Reader, context: StagesContext): Promise<Observed> {
  const namespace = namespaceOf(stage);
  const requested = stage.spec.requestedFreight.map(({ origin }) => origin.name);
  const [promotions, runs, policies, error] = await Promise.all([
    readPromotions(stage, reader, context),
    readRuns(stage, reader, context),
    readPolicySource(namespace, reader),
    membershipError(namespace, reader),
  ]);

  // Read after the Promotions, so that an Application is never from before the sync that one of them reports.
  const { lastPromotion } = withPromotionRecorded(stage.status ?? {}, promotions);
  const checked = checkedApplications(lastPromotion).filter((ref) =>
    [ref.namespace, ref.name].every(isPathSegment),
  );
  const policy = await readPolicy(stage, policies, context);
  const seen = {
    stage,
    promotions,
    autoPromotion: policy?.autoPromotionEnabled ?? false,
    autoRollback: policy?.autoRollback,
  };
  const [applications, freight, windows] = await Promise.all([
    Promise.all(checked.map((ref) => reader.get(Application, ref))),
    readFreight(seen, reader, context),
    readWindows(stage, context),
  ]);

  return {
    ...seen,
    freight,
    windows,
    runs,
    applications: applications.filter((application) => application !== undefined),
    // This affects only a message, so the cache will do even while a plan is confirmed.
    missingWarehouses: requested.filter((name) => !context.cluster.peekAt(Warehouse, { namespace, name })),
    membershipError: error,
    unusedId: randomUUID(),
  };
}

async function readPolicySource(
  namespace: string,
  reader: Reader,
): Promise<ProjectConfig | Project | undefined> {
  const config = await reader.get(ProjectConfig, { namespace, name: namespace });
  return config ?? reader.get(Project, { name: namespace });
}

/** A live list has no selector, because a Promotion that was written by hand is labelled only once it is admitted. */
function readPromotions(stage: Stage, reader: Reader, context: StagesContext): Promise<Promotion[]> {
  const where = { index: byStage, values: [keyOf(stage.metadata)] };
  const query = {
    namespace: namespaceOf(stage),
    where,
    expected: stage.status?.currentPromotion?.name,
    isDeciding: (each: Promotion) => !isFinished(each),
  };
  return listSelectively(Promotion, query, reader, context);
}

async function readRuns(stage: Stage, reader: Reader, context: StagesContext): Promise<AnalysisRun[]> {
  const [namespace, label] = [namespaceOf(stage), labelValue(stage.metadata.name)];
  const latest = latestVerification(stage.status);
  const query = {
    namespace,
    where: { index: byStageLabel, values: [keyOf({ namespace, name: label })] },
    selector: { matchLabels: { [KARGO.stage]: label } },
    expected: latest?.analysisRun?.name,
    isDeciding: (run: AnalysisRun) =>
      !isCompleted(run.status?.phase) || (latest !== undefined && serves(run, latest)),
  };
  // Runs decide only an unfinished verification, and what to stop or delete.
  const cached = context.cluster.peek(AnalysisRun, query);
  if (!isUnfinished(latest) && !isDeleting(stage) && cached.every((run) => isCompleted(run.status?.phase)))
    return cached;
  return listSelectively(AnalysisRun, query, reader, context);
}

async function readWindows(
  { metadata }: Stage,
  { workers, signal }: StagesContext,
): Promise<Windows | undefined> {
  const text = metadata.annotations?.[WINDOWS_ANNOTATION];
  if (text === undefined) return undefined;
  return workers
    .offloadFor(metadata, signal)(READ_WINDOWS, { text, now: Date.now() })
    .catch((error: unknown) => faultyWindows(limitMessage(error)));
}

/** This service does not cache Rollouts, so it reads them only when nothing else delays a verification. */
async function withRollouts(observed: Observed, client: KubeClient): Promise<Observed> {
  const { stage, promotions, applications } = observed;
  const status = withPromotionRecorded(stage.status ?? {}, promotions);
  if (status.currentPromotion || !isUnproven(status, stage)) return observed;
  if (healthAfter(status, applications, {})?.status !== "Healthy") return observed;
  const issues = applications.map(
    async (application) => [keyOf(application.metadata), await rolloutIssues(application, client)] as const,
  );
  return { ...observed, rolloutIssues: Object.fromEntries(await Promise.all(issues)) };
}
