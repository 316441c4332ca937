// What the expressions of one step can see.
import {
  Freight,
  type FreightReference,
  namespaceOf,
  type Promotion,
  type PromotionStatus,
  type Stage,
  type StepExecution,
  Warehouse,
} from "@slipway/resources";
import type { Offload } from "@slipway/workers/task";
import { retryApiCall } from "../../clients/kubernetes/retry.ts";
import type { StagesContext } from "../../context.ts";
import { Evaluator } from "../../expressions/evaluator.ts";
import type { Secrets } from "../../expressions/secrets.ts";
import type { StepScope } from "../../expressions/step-environment.ts";
import type { Sources } from "../../expressions/with-reads.ts";
import type { Output } from "../../steps/step.ts";
import { subscription } from "../warehouses/subscriptions.ts";
import { contextOf } from "./ctx.ts";
import { finishedSteps, hasFailed, outputIn } from "./status.ts";
import { aliasIn, type NamedStep, taskOf } from "./tasks.ts";

export interface Subject {
  readonly step: NamedStep;
  readonly promotion: Promotion;
  readonly status: PromotionStatus;
  readonly stage: Stage;
  readonly secrets: Secrets;
}

/** Starts no worker until there is work for one. */
export function offloadOf({ metadata }: Promotion, { workers }: StagesContext, signal: AbortSignal): Offload {
  return (task, input) => workers.offloadFor(metadata, signal)(task, input);
}

/** Connects a step's expressions to the cluster, and to the workers. */
export function evaluatorOf(subject: Subject, context: StagesContext, signal: AbortSignal): Evaluator {
  const { promotion, secrets } = subject;
  const sources: Sources = {
    project: namespaceOf(promotion),
    sharedNamespace: context.settings.sharedNamespace,
    read: (kind, ref) => retryApiCall(() => context.cluster.get(kind, ref), signal),
  };
  const offload = offloadOf(promotion, context, signal);
  return new Evaluator({ scope: () => scopeOf(subject, context), sources, secrets, offload });
}

function scopeOf(subject: Subject, { cluster, settings }: StagesContext): StepScope {
  const { step, promotion, status, stage } = subject;
  const namespace = namespaceOf(promotion);
  const task = taskOf(step.as);
  const outputs = outputsSoFar(status);
  const statuses = finishedSteps(status).map((each) => [each.alias ?? "", each.status ?? ""] as const);
  const freight = cluster.peekAt(Freight, { namespace, name: status.freight?.name ?? "" });
  return {
    ctx: contextOf(promotion, {
      freight: status.freight,
      freightAlias: freight?.alias,
      stepAlias: step.as,
      uiBaseUrl: settings.uiBaseUrl,
    }),
    promotionVars: promotion.spec.vars ?? [],
    stepVars: step.vars ?? [],
    outputs: Object.fromEntries(outputs),
    task: task === undefined ? null : { outputs: Object.fromEntries(inTask(task, [...outputs])) },
    stepMetas: Object.fromEntries(finishedSteps(status).map((each) => [each.alias, metaOf(each)])),
    hasFailed: hasFailed(status),
    statuses: new Map(inTask(task, statuses)),
    freight: Object.values(status.freightCollection?.items ?? {}),
    offers: stage.spec.requestedFreight.flatMap(({ origin }) =>
      offersOf(cluster.peekAt(Warehouse, { namespace, name: origin.name })),
    ),
    now: Date.now(),
  };
}

function metaOf({
  alias,
  status,
  message = "",
  errorCount = 0,
  continueOnError = false,
}: StepExecution): object {
  return {
    Alias: alias,
    Status: status,
    Message: message,
    ErrorCount: errorCount,
    ContinueOnError: continueOnError,
  };
}

/** The entries of a task's own steps, by the alias that they have in it. */
function inTask<T>(
  task: string | undefined,
  entries: readonly (readonly [string, T])[],
): (readonly [string, T])[] {
  const prefix = aliasIn(task, "");
  return entries.flatMap(([alias, value]) =>
    alias.startsWith(prefix) ? [[alias.slice(prefix.length), value] as const] : [],
  );
}

/** By alias, of steps and of tasks. Null for one without output. Those left from before the Promotion started over are not among them. */
export function outputsSoFar(status: PromotionStatus): ReadonlyMap<string, Output | null> {
  const aliases = finishedSteps(status).flatMap(({ alias = "" }) => [alias, taskOf(alias) ?? alias]);
  return new Map(aliases.map((alias) => [alias, outputIn(status.state, alias) ?? null]));
}

function offersOf(warehouse: Warehouse | undefined): FreightReference[] {
  if (warehouse === undefined) return [];
  const origin = { kind: "Warehouse", name: warehouse.metadata.name } as const;
  return warehouse.spec.subscriptions.map((each) => {
    const { git, image, chart } = subscription.safeParse(each).data ?? {};
    return { origin, commits: git && [git], images: image && [image], charts: chart && [chart] };
  });
}
