import { sameJson } from "@slipway/kube";
import {
  type AnalysisBlock,
  type AnalysisRun,
  type AnalysisRunSpec,
  controllerReference,
  type Draft,
  INSTANCE_ID_LABEL,
  isCompleted,
  isControlledBy,
  isDeleting,
  namespaceOf,
  POD_HASH_LABEL,
  REVISION_ANNOTATION,
  RUN_TYPE_LABEL,
  STEP_INDEX_LABEL,
} from "@slipway/resources";
import { mergeTemplates, TemplateError, type Templates } from "../../templates/index.ts";
import { PlanError } from "../observed.ts";
import type { Update } from "../update.ts";
import { type ArgContext, resolveArgs } from "./args.ts";
import { firstUsableName, isUnrecorded, plannedFrom } from "./naming.ts";

export type RunType = "Step" | "Background" | "PrePromotion" | "PostPromotion";

interface RunRequest {
  readonly type: RunType;
  readonly block: AnalysisBlock;
  readonly templates: Templates;
  /** Every run whose name a new run could collide with. */
  readonly known: readonly AnalysisRun[];
}

/** The run to create, or the one that an interrupted pass has already created. */
export function draftRun(
  update: Update,
  { type, block, templates, known }: RunRequest,
): Draft<AnalysisRun> | AnalysisRun {
  const { rollout, latest, status } = update;
  if (latest.hash === "")
    throw new PlanError(`Latest ReplicaSet '${latest.set.metadata.name}' has no pod hash in the labels`);

  const spec = runSpecOf(block, templates, update);
  const stepIndex = String(status.currentStepIndex ?? 0);
  const suffix = { Step: `-${stepIndex}`, Background: "", PrePromotion: "-pre", PostPromotion: "-post" }[
    type
  ];
  // A run that is being terminated would end Successful without having measured.
  const isReusable = (run: AnalysisRun): boolean =>
    isControlledBy(run, rollout) &&
    !isDeleting(run) &&
    (!isCompleted(run.status?.phase) || isUnrecorded(run, rollout)) &&
    !run.spec.terminate &&
    measuresAlike(run.spec, spec);
  const { name, existing } = firstUsableName(update, suffix, ".", known, isReusable);
  if (existing !== undefined) return existing;

  const instanceId = rollout.metadata.labels?.[INSTANCE_ID_LABEL];
  const labels = {
    ...block.analysisRunMetadata?.labels,
    ...rollout.spec.selector?.matchLabels,
    [POD_HASH_LABEL]: latest.hash,
    [RUN_TYPE_LABEL]: type,
    ...(type === "Step" && { [STEP_INDEX_LABEL]: stepIndex }),
    ...(instanceId && { [INSTANCE_ID_LABEL]: instanceId }),
  };
  const annotations = {
    ...block.analysisRunMetadata?.annotations,
    [REVISION_ANNOTATION]: String(latest.number),
    ...plannedFrom(rollout),
  };
  return {
    metadata: {
      name,
      namespace: namespaceOf(rollout),
      labels,
      annotations,
      ownerReferences: [controllerReference(rollout)],
    },
    spec,
  };
}

export function runSpecOf(block: AnalysisBlock, templates: Templates, context: ArgContext): AnalysisRunSpec {
  try {
    return mergeTemplates(
      { ...block, templates: block.templates ?? [], args: resolveArgs(block.args ?? [], context) },
      templates,
    );
  } catch (cause) {
    throw cause instanceof TemplateError ? new PlanError(cause.message, { cause }) : cause;
  }
}

function measuresAlike(a: AnalysisRunSpec, b: AnalysisRunSpec): boolean {
  return (["metrics", "args", "dryRun", "measurementRetention"] as const).every((part) =>
    sameJson(a[part] ?? [], b[part] ?? []),
  );
}
