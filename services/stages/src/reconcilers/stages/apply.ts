import type { RunServiceService } from "@slipway/api/analysis-runs";
import { messageOf } from "@slipway/async";
import type { ClusterView } from "@slipway/cluster";
import { ExprError } from "@slipway/expr";
import { type EventRecorder, isConflict, isNotFound } from "@slipway/kube";
import { AnalysisRun, Freight, keyOf, namespaceOf, Promotion, Stage } from "@slipway/resources";
import { type Client, ClientError, Status } from "nice-grpc";
import { requestRefresh } from "../../clients/argo-cd/refresh.ts";
import { draftPromotion, draftRollback } from "../promotions/draft.ts";
import { completed } from "../promotions/read-tasks.ts";
import { rollbackEvent } from "./events.ts";
import type { Failure, Observed } from "./observed.ts";
import type { Effect, Plan } from "./plan.ts";
import { runRequest } from "./run-request.ts";

export interface Ports {
  readonly cluster: ClusterView;
  readonly events: Pick<EventRecorder, "record">;
  readonly runs: Client<RunServiceService>;
  readonly sharedNamespace: string;
}

export interface Executed {
  /** As it is stored now. */
  readonly stage: Stage;
  /** The effects after the one that failed were not tried. */
  readonly failure?: Failure;
}

/** Throws if an object changed or went away meanwhile, which calls for nothing but another pass. */
export async function applyEffects(
  { effects }: Plan,
  observed: Observed,
  ports: Ports,
  signal: AbortSignal,
): Promise<Executed> {
  let { stage } = observed;
  for (const effect of effects) {
    try {
      if (effect.kind === "patchMetadata")
        stage = await ports.cluster.patch(Stage, stage, { metadata: effect.patch }, { signal });
      else await apply(effect, observed, ports, signal);
    } catch (error) {
      if (signal.aborted || isConflict(error) || isNotFound(error)) throw error;
      const cause = error instanceof ClientError ? error.details : messageOf(error);
      const isRunRejected = effect.kind === "startRun" && isRefusal(error);
      return { stage, failure: { what: `cannot ${describe(effect)}`, cause, isRunRejected } };
    }
  }
  return { stage };
}

export async function storeStatus(
  { statusPatch, notices = [] }: Plan,
  stage: Stage,
  { cluster, events }: Ports,
  signal: AbortSignal,
): Promise<void> {
  if (statusPatch)
    await cluster.patch(Stage, stage, { status: statusPatch }, { subresource: "status", signal });
  for (const { about, notice } of notices) events.record(about, notice);
}

async function apply(
  effect: Exclude<Effect, { kind: "patchMetadata" }>,
  observed: Observed,
  { cluster, events, runs, sharedNamespace }: Ports,
  signal: AbortSignal,
): Promise<unknown> {
  const namespace = namespaceOf(observed.stage);
  switch (effect.kind) {
    case "markFreight":
      return cluster.patch(
        Freight,
        effect.freight,
        { status: effect.patch },
        { subresource: "status", signal },
      );
    case "promote": {
      const draft = draftPromotion(observed.stage, effect.freight.metadata.name, { now: Date.now() });
      return cluster.create(Promotion, await completed(draft, observed.stage, cluster), { signal });
    }
    case "rollBack": {
      const { freight, undone } = effect;
      const draft = draftRollback(observed.stage, freight.metadata.name, undone, Date.now());
      await cluster.create(Promotion, await completed(draft, observed.stage, cluster), { signal });
      return events.record(observed.stage, rollbackEvent(freight, undone));
    }
    case "startRun": {
      const request = await runRequest(
        observed,
        { read: (kind, ref) => cluster.get(kind, ref), sharedNamespace },
        Date.now(),
      );
      const { name } = await runs.startRun(request, { signal });
      return cluster.refresh(AnalysisRun, { namespace, name });
    }
    case "terminateRun":
    case "deleteRun": {
      const ref = { namespace, name: effect.run.metadata.name };
      await runs[effect.kind](ref, { signal });
      return cluster.doubt(AnalysisRun, ref);
    }
    case "refreshApplication":
      return requestRefresh(effect.application, cluster, signal);
  }
}

function describe(effect: Effect): string {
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

function isRefusal(error: unknown): boolean {
  const code = error instanceof ClientError ? error.code : undefined;
  return (
    error instanceof ExprError || code === Status.FAILED_PRECONDITION || code === Status.INVALID_ARGUMENT
  );
}
