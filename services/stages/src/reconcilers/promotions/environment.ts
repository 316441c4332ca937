import {
  Freight,
  type FreightReference,
  namespaceOf,
  type Promotion,
  type PromotionStatus,
  type Stage,
  Warehouse,
} from "@slipway/resources";
import type { StagesContext } from "../../context.ts";
import { projectEnvironment } from "../../expressions/environment.ts";
import type { Secrets } from "../../expressions/secrets.ts";
import type { TemplateEnvironment } from "../../expressions/template.ts";
import { retryApiCall } from "../../clients/kubernetes/retry.ts";
import { subscription } from "../warehouses/subscriptions.ts";
import { membersOf, stepEnvironment } from "./scope.ts";
import type { NamedStep } from "./tasks.ts";

export interface Subject {
  readonly promotion: Promotion;
  readonly status: PromotionStatus;
  readonly stage: Stage;
  readonly secrets: Secrets;
}

/** Connects a step's expressions to the cluster. Call the function that it returns inside `withReads`. */
export function environmentOf(
  step: NamedStep,
  { promotion, status, stage, secrets }: Subject,
  { cluster, settings }: StagesContext,
  signal: AbortSignal,
): () => TemplateEnvironment {
  const project = namespaceOf(promotion);
  const base = projectEnvironment({
    project,
    sharedNamespace: settings.sharedNamespace,
    freight: membersOf(status),
    offers: stage.spec.requestedFreight.flatMap(({ origin }) =>
      offersOf(cluster.peekAt(Warehouse, { namespace: project, name: origin.name })),
    ),
    read: (kind, ref) => retryApiCall(() => cluster.get(kind, ref), signal),
    secrets,
    now: Date.now(),
  });
  const freightAlias = cluster.peekAt(Freight, {
    namespace: project,
    name: status.freight?.name ?? "",
  })?.alias;
  return () =>
    stepEnvironment(step, { promotion, status, freightAlias, uiBaseUrl: settings.uiBaseUrl }, base);
}

function offersOf(warehouse: Warehouse | undefined): FreightReference[] {
  if (warehouse === undefined) return [];
  const origin = { kind: "Warehouse", name: warehouse.metadata.name } as const;
  return warehouse.spec.subscriptions.map((each) => {
    const { git, image, chart } = subscription.safeParse(each).data ?? {};
    return { origin, commits: git && [git], images: image && [image], charts: chart && [chart] };
  });
}
