import type { StartRunRequest } from "@slipway/api/analysis-runs";
import { ExprError } from "@slipway/expr";
import { KARGO, namespaceOf, Secret, type Stage } from "@slipway/resources";
import type { Offload } from "@slipway/workers/task";
import { hasExpression } from "../../expressions/template.ts";
import { type Sources, withReads } from "../../expressions/with-reads.ts";
import { labelValue, ulid } from "../promotions/names.ts";
import { EVALUATE_ARGS } from "./arguments.ts";
import { currentCollection, currentFreight, latestVerification, type Observed } from "./observed.ts";
import { VERIFICATION_ANNOTATION } from "./verification.ts";

export interface ArgumentSources extends Pick<Sources, "read" | "sharedNamespace"> {
  readonly offload: Offload;
}

const MAX_STAGE_IN_NAME = 218;
const NO_SECRETS =
  "a Secret's value would be stored in the AnalysisRun; use valueFrom.secretKeyRef in the template";

/** What `analysis` is asked for, to run the Stage's latest verification. Throws `ExprError`. */
export async function runRequest(
  { stage, freight }: Pick<Observed, "stage" | "freight">,
  sources: ArgumentSources,
  now: number,
): Promise<StartRunRequest> {
  const { metadata, spec, status } = stage;
  const { analysisTemplates = [], analysisRunMetadata } = spec.verification ?? {};
  const collection = currentCollection(status)?.id ?? "";
  const { id: key = "", startTime = "" } = latestVerification(status) ?? {};
  const label = labelValue(metadata.name);
  const stem = metadata.name.slice(0, MAX_STAGE_IN_NAME).replace(/[.-]+$/, "");

  return {
    namespace: namespaceOf(stage),
    // Every try has the same name, so a creation that timed out and arrives late cannot make a second run.
    name: `${stem}.${ulid(Date.parse(startTime) || 0, key)}.${collection.slice(0, 7)}`,
    key,
    templates: analysisTemplates.map(({ name, kind }) => ({
      name,
      clusterScope: kind === "ClusterAnalysisTemplate",
    })),
    args: await argsOf(stage, sources, now),
    labels: { ...analysisRunMetadata?.labels, [KARGO.stage]: label, [KARGO.freightCollection]: collection },
    annotations: {
      ...analysisRunMetadata?.annotations,
      ...(label !== metadata.name && { [KARGO.stage]: metadata.name }),
      ...(status?.lastPromotion && { [KARGO.promotion]: status.lastPromotion.name }),
      [VERIFICATION_ANNOTATION]: key,
    },
    owners: freight
      .filter((each) => currentFreight(status).includes(each.metadata.name))
      .map(({ apiVersion, kind, metadata: { name, uid } }) => ({ apiVersion, kind, name, uid })),
  };
}

async function argsOf(stage: Stage, sources: ArgumentSources, now: number): Promise<Record<string, string>> {
  const { metadata, spec, status } = stage;
  const args = spec.verification?.args ?? [];
  if (!args.some(({ value }) => hasExpression(value)))
    return Object.fromEntries(args.map(({ name, value }) => [name, value]));

  const ctx = { project: namespaceOf(stage), stage: metadata.name };
  const freight = Object.values(currentCollection(status)?.items ?? {});
  const read: Sources["read"] = (kind, ref) =>
    kind.kind === Secret.kind ? Promise.reject(new ExprError(NO_SECRETS)) : sources.read(kind, ref);

  return withReads({ ...sources, project: ctx.project, read }, (answers) =>
    sources.offload(EVALUATE_ARGS, { args, vars: spec.vars ?? [], ctx, freight, answers, now }),
  );
}
