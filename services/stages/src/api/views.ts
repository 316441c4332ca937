import type * as api from "@slipway/api/stages";
import {
  type Freight,
  type FreightContents,
  type FreightReference,
  type KubeObject,
  KARGO,
  namespaceOf,
  type Promotion,
  type PromotionReference,
  type PromotionStatus,
  type Stage,
  type StandardCondition,
  type Verification,
  type Warehouse,
} from "@slipway/resources";
import { discoveredAt, isAvailable, newestFirst } from "../reconcilers/stages/availability.ts";
import {
  currentCollection,
  currentFreight,
  isControlFlow,
  latestVerification,
} from "../reconcilers/stages/observed.ts";
import { freightOf } from "../reconcilers/stages/queue.ts";

/** What the view of a Stage draws on, besides the Stage. */
export interface ViewContext {
  readonly freight: readonly Freight[];
  readonly promotions: readonly Promotion[];
  readonly isHandled: (stage: Stage) => boolean;
}

export interface ProjectContents extends ViewContext {
  readonly project: string;
  readonly warehouses: readonly Warehouse[];
  readonly stages: readonly Stage[];
  readonly stale: boolean;
}

const MAX_FREIGHT = 100;

const indexes = new WeakMap<readonly KubeObject[], Map<string, KubeObject>>();

export function pipelineView(contents: ProjectContents, now: number): api.Pipeline {
  const { project, warehouses, freight, stale } = contents;
  const stages = upstreamFirst(contents.stages);
  const inUse = new Set(stages.flatMap(({ status }) => currentFreight(status)));
  return {
    project,
    warehouses: warehouses.map(warehouseView).sort((a, b) => a.name.localeCompare(b.name)),
    freight: freight
      .toSorted(newestFirst)
      .filter(({ metadata }, index) => index < MAX_FREIGHT || inUse.has(metadata.name))
      .map((each) => freightView(each, stages, now)),
    stages: stages.map((stage) => stageView(stage, contents)),
    stale,
  };
}

export function stageView(stage: Stage, { freight, promotions, isHandled }: ViewContext): api.Stage {
  const { metadata, spec, status } = stage;
  const heading = (reference: PromotionReference | undefined): api.Promotion | undefined => {
    if (reference === undefined) return undefined;
    const promotion = named(reference.name, promotions);
    if (promotion) return { ...promotionView(promotion, freight), steps: [] };
    // It has been cleaned up, and the Stage's copy is all that is left.
    const gone = { project: namespaceOf(stage), name: reference.name, stage: metadata.name, actor: "" };
    const carried = reference.freight && referenceView(reference.freight, freight);
    return { ...gone, ...progressView(reference.status), freight: carried, steps: [], createdAt: undefined };
  };
  const verification = latestVerification(status);

  return {
    project: namespaceOf(stage),
    name: metadata.name,
    requests: spec.requestedFreight.map(({ origin, sources }) => ({
      warehouse: origin.name,
      direct: sources.direct ?? false,
      upstreamStages: [...(sources.stages ?? [])],
      needsAll: sources.availabilityStrategy === "All",
      requiredSoakTime: sources.requiredSoakTime ?? "",
    })),
    controlFlow: isControlFlow(stage),
    readiness: readinessView(status?.conditions),
    health: status?.health?.status ?? "",
    healthIssues: [...(status?.health?.issues ?? [])],
    freight: Object.values(currentCollection(status)?.items ?? {}).map((each) =>
      referenceView(each, freight),
    ),
    verification: verification && verificationView(verification),
    currentPromotion: heading(status?.currentPromotion),
    lastPromotion: heading(status?.lastPromotion),
    autoPromotion: status?.autoPromotionEnabled ?? false,
    heldWarehouses: Object.values(status?.effectiveAutoPromotionHolds ?? {}).map(({ origin }) => origin.name),
    handled: isHandled(stage),
  };
}

export function promotionView(promotion: Promotion, freight: readonly Freight[]): api.Promotion {
  const { metadata, spec, status } = promotion;
  const name = freightOf(promotion);
  // Until it has a phase, its steps are not yet the Stage's.
  const steps = status?.phase ? (spec.steps ?? []) : [];
  return {
    project: namespaceOf(promotion),
    name: metadata.name,
    stage: spec.stage,
    freight: name === undefined ? undefined : referenceView(status?.freight ?? { name }, freight),
    actor: metadata.annotations?.[KARGO.createActor] ?? "",
    ...progressView(status),
    steps: steps.map((step, index) => {
      const run = status?.stepExecutionMetadata?.[index];
      return {
        alias: run?.alias || step.as || `step-${index + 1}`,
        uses: step.uses ?? "",
        status: run?.status ?? "",
        message: run?.message ?? "",
        errorCount: run?.errorCount ?? 0,
        startedAt: dateOf(run?.startedAt),
        finishedAt: dateOf(run?.finishedAt),
      };
    }),
    createdAt: dateOf(metadata.creationTimestamp),
  };
}

function progressView(
  status: PromotionStatus | undefined,
): Pick<api.Promotion, "phase" | "message" | "currentStep" | "startedAt" | "finishedAt"> {
  return {
    phase: status?.phase || "Pending",
    message: status?.message ?? "",
    currentStep: status?.currentStep ?? 0,
    startedAt: dateOf(status?.startedAt),
    finishedAt: dateOf(status?.finishedAt),
  };
}

function warehouseView({ metadata, spec, status }: Warehouse): api.Warehouse {
  const repositories = spec.subscriptions
    .flatMap((subscription) => Object.values(subscription))
    .map((source) => (source as { repoURL?: unknown } | null)?.repoURL)
    .filter((url) => typeof url === "string");
  return {
    name: metadata.name,
    readiness: readinessView(status?.conditions),
    repositories,
    discoveredAt: dateOf(status?.discoveredArtifacts?.discoveredAt),
    handledRefresh: status?.lastHandledRefresh ?? "",
  };
}

export function freightView(freight: Freight, stages: readonly Stage[], now: number): api.Freight {
  const { metadata, alias = "", origin, status } = freight;
  return {
    name: metadata.name,
    alias,
    warehouse: origin.name,
    artifacts: artifactViews(freight),
    discoveredAt: new Date(discoveredAt(freight)),
    currentlyIn: Object.keys(status?.currentlyIn ?? {}),
    verifiedIn: Object.keys(status?.verifiedIn ?? {}),
    approvedFor: Object.keys(status?.approvedFor ?? {}),
    availableTo: stages
      .filter((stage) => !isControlFlow(stage) && isAvailable(freight, stage, now))
      .map((stage) => stage.metadata.name),
  };
}

export function referenceView(reference: FreightReference, all: readonly Freight[]): api.FreightReference {
  const freight = named(reference.name, all);
  return {
    name: reference.name ?? "",
    alias: freight?.alias ?? "",
    warehouse: (freight ?? reference).origin?.name ?? "",
    artifacts: artifactViews(freight ?? reference),
  };
}

function artifactViews({
  commits = [],
  images = [],
  charts = [],
  artifacts = [],
}: FreightContents): api.Artifact[] {
  const view = (kind = "", repository = "", version = ""): api.Artifact => ({ kind, repository, version });
  return [
    ...commits.map(({ repoURL, tag, id }) => view("commit", repoURL, tag || id)),
    ...images.map(({ repoURL, tag, digest }) => view("image", repoURL, tag || digest)),
    ...charts.map(({ repoURL, name, version }) =>
      view("chart", [repoURL, name].filter(Boolean).join("/"), version),
    ),
    ...artifacts.map(({ artifactType, subscriptionName, version }) =>
      view(artifactType, subscriptionName, version),
    ),
  ];
}

export function verificationView(verification: Verification): api.Verification {
  const { id = "", phase = "", message = "", actor = "", analysisRun, startTime, finishTime } = verification;
  const times = { startedAt: dateOf(startTime), finishedAt: dateOf(finishTime) };
  return { id, phase, message, actor, analysisRun: analysisRun?.name ?? "", ...times };
}

function readinessView(conditions: readonly StandardCondition[] = []): api.Readiness {
  const ready = conditions.find(({ type }) => type === "Ready");
  return {
    ready: ready?.status === "True",
    reason: ready?.reason ?? "Pending",
    message: ready?.message ?? "",
  };
}

/** Layer by layer. Stages that feed each other in a ring come last. */
function upstreamFirst(stages: readonly Stage[]): Stage[] {
  const ordered: Stage[] = [];
  const left = new Map(stages.map((stage) => [stage.metadata.name, stage]));
  const isWaiting = ({ spec }: Stage): boolean =>
    spec.requestedFreight.some(({ sources }) => sources.stages?.some((name) => left.has(name)));
  while (left.size > 0) {
    const free = [...left.values()].filter((stage) => !isWaiting(stage));
    const layer = free.length > 0 ? free : [...left.values()];
    for (const stage of layer.sort((a, b) => a.metadata.name.localeCompare(b.metadata.name))) {
      ordered.push(stage);
      left.delete(stage.metadata.name);
    }
  }
  return ordered;
}

/** Every Stage of a view looks in the same lists, so each is indexed once. */
function named<T extends KubeObject>(name: string | undefined, all: readonly T[]): T | undefined {
  const index = indexes.get(all) ?? new Map(all.map((each) => [each.metadata.name, each]));
  indexes.set(all, index);
  return index.get(name ?? "") as T | undefined;
}

function dateOf(time: string | undefined): Date | undefined {
  return time ? new Date(time) : undefined;
}
