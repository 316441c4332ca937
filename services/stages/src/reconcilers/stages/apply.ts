import type { RunServiceService } from "@slipway/api/analysis-runs";
import { type FairQueue, messageOf } from "@slipway/async";
import type { ClusterView } from "@slipway/cluster";
import { type MergePatch, isConflict, isNotFound } from "@slipway/kube";
import type { Notifier } from "@slipway/notify";
import { AnalysisRun, Freight, keyOf, namespaceOf, Promotion, Stage } from "@slipway/resources";
import type { Outcome } from "@slipway/runtime";
import type { Workers } from "@slipway/workers";
import { type Client, ClientError, Status } from "nice-grpc";
import { requestRefresh } from "../../clients/argo-cd/refresh.ts";
import { draftPromotion, draftRollback } from "../promotions/draft.ts";
import { completed } from "../promotions/read-tasks.ts";
import { looksTheSameTo, type Mark } from "./freight-marks.ts";
import { notificationsBetween } from "./notifications.ts";
import type { EffectError, Observed } from "./observed.ts";
import type { Effect } from "./plan.ts";
import { runRequest } from "./run-request.ts";

export interface Ports {
  readonly cluster: ClusterView;
  /** Lets one Stage at a time write to each Freight. */
  readonly freightWrites: FairQueue;
  readonly notifier: Pick<Notifier, "announce">;
  readonly runs: Client<RunServiceService>;
  readonly workers: Workers;
  readonly sharedNamespace: string;
}

/** A failed effect is returned as a rejection, so that the status can show it. A conflict only needs another pass. */
export async function apply(
  effect: Effect,
  observed: Observed,
  ports: Ports,
  signal: AbortSignal,
): Promise<Outcome<Observed, EffectError> | void> {
  const { cluster } = ports;
  if (effect.kind === "patchStatus") return patchStatus(effect.patch, observed, ports, signal);
  try {
    // The status patch needs the Stage's new resourceVersion.
    if (effect.kind === "patchMetadata")
      return {
        reply: { stage: await cluster.patch(Stage, observed.stage, { metadata: effect.patch }, { signal }) },
      };
    await applyToOther(effect, observed, ports, signal);
  } catch (error) {
    if (signal.aborted || isConflict(error) || isNotFound(error)) throw error;
    const cause = error instanceof ClientError ? error.details : messageOf(error);
    const isRunRejected = effect.kind === "startRun" && isPermanent(error);
    return { rejection: { what: `cannot ${describe(effect)}`, cause, isRunRejected } };
  }
}

/** Every replica sees the Stage change, but only the one that wrote the status notifies. A restart repeats nothing. */
async function patchStatus(
  status: MergePatch,
  { stage, promotions }: Observed,
  { cluster, notifier }: Ports,
  signal: AbortSignal,
): Promise<void> {
  const stored = await cluster.patch(Stage, stage, { status }, { subresource: "status", signal });
  const notifications = notificationsBetween(stage.status ?? {}, stored, {
    promotion: (name) => promotions.find(({ metadata }) => metadata.name === name),
    freight: (name) => cluster.peekAt(Freight, { namespace: namespaceOf(stage), name }),
  });
  for (const notification of notifications) notifier.announce(stored, notification);
}

async function applyToOther(
  effect: Exclude<Effect, { kind: "patchMetadata" | "patchStatus" }>,
  observed: Observed,
  { cluster, freightWrites, runs, workers, sharedNamespace }: Ports,
  signal: AbortSignal,
): Promise<unknown> {
  const namespace = namespaceOf(observed.stage);
  switch (effect.kind) {
    case "markFreight":
      return freightWrites.run(
        keyOf(effect.freight.metadata),
        () => markFreight(effect, observed.stage, cluster, signal),
        signal,
      );
    case "promote": {
      const draft = draftPromotion(observed.stage, effect.freight.metadata.name, { now: Date.now() });
      return cluster.create(Promotion, await completed(draft, observed.stage, cluster), { signal });
    }
    case "rollBack": {
      const { freight, undone } = effect;
      const draft = draftRollback(observed.stage, freight.metadata.name, undone, Date.now());
      return cluster.create(Promotion, await completed(draft, observed.stage, cluster), { signal });
    }
    case "startRun": {
      const request = await runRequest(
        observed,
        {
          read: (kind, ref) => cluster.get(kind, ref),
          sharedNamespace,
          offload: (task, input) => workers.offloadFor(observed.stage.metadata, signal)(task, input),
        },
        Date.now(),
      );
      const { name } = await runs.startRun(request, { signal });
      return cluster.refresh(AnalysisRun, { namespace, name });
    }
    case "terminateRun":
    case "deleteRun": {
      const ref = { namespace, name: effect.run.metadata.name };
      await runs[effect.kind](ref, { signal });
      return cluster.invalidate(AnalysisRun, ref);
    }
    case "refreshApplication":
      return requestRefresh(effect.application, cluster, signal);
  }
}

/**
 * Many Stages can mark one Freight at once. If each conflicted with the others' marks and planned again, the work would
 * grow with the square of their number.
 */
async function markFreight(
  { freight, patch }: Mark,
  stage: Stage,
  cluster: ClusterView,
  signal: AbortSignal,
): Promise<void> {
  const latest = await cluster.get(Freight, freight.metadata);
  const base = latest && looksTheSameTo(stage, freight, latest) ? latest : freight;
  await cluster.patch(Freight, base, { status: patch }, { subresource: "status", signal });
}

function describe(effect: Exclude<Effect, { kind: "patchStatus" }>): string {
  switch (effect.kind) {
    case "patchMetadata":
      return "update the Stage's metadata";
    case "markFreight":
      return `update the Freight "${effect.freight.metadata.name}"`;
    case "promote":
    case "rollBack":
      return "create a Promotion";
    case "startRun":
      return "start the AnalysisRun";
    case "terminateRun":
      return "stop the AnalysisRun";
    case "deleteRun":
      return "delete an AnalysisRun";
    case "refreshApplication":
      return `ask Argo CD to refresh ${keyOf(effect.application.metadata)}`;
  }
}

function isPermanent(error: unknown): boolean {
  if (error instanceof ClientError)
    return [Status.FAILED_PRECONDITION, Status.INVALID_ARGUMENT].includes(error.code);
  // An error from a worker has lost its class.
  return error instanceof Error && ["ExprError", "TaskLimitError"].includes(error.name);
}
