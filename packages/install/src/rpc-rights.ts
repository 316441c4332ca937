// What a caller needs for each method. The server checks it before the handler runs, and again while a stream lasts.
// A right that depends on what the handler reads, such as the Stage of a Promotion, is a further check in the handler.
import type { MethodDefinition, ServiceDefinition } from "@grpc/grpc-js";
import type { RolloutServiceService } from "@slipway/api/analysis";
import type { RunQueryServiceService } from "@slipway/api/analysis-run-queries";
import type { RunServiceService } from "@slipway/api/analysis-runs";
import type { DashboardServiceService } from "@slipway/api/dashboard";
import type { Freeze } from "@slipway/api/freeze";
import type { ResourceServiceService } from "@slipway/api/gateway";
import type { UpgradeServiceService } from "@slipway/api/ibu";
import {
  explainedObject,
  optional,
  refreshableKind,
  required,
  timelineKinds,
  watchableKind,
} from "@slipway/api/requests";
import { onlyAuthentication, type Requirement, type Right, type Rule } from "@slipway/api/rule";
import type { ShadowServiceService } from "@slipway/api/shadow";
import type { StageServiceService } from "@slipway/api/stages";
import type { TimelineServiceService } from "@slipway/api/timeline";
import type { RouteServiceService } from "@slipway/api/traffic";
import type { TrafficTargetServiceService } from "@slipway/api/traffic-targets";
import type { ExplainServiceService, WhyServiceService } from "@slipway/api/why";
import {
  AnalysisRun,
  Freight,
  IBU_NAME,
  ImageBasedUpgrade,
  type Kind,
  Promotion,
  Rollout,
  Stage,
  TrafficTarget,
  Warehouse,
} from "@slipway/resources";
import { PUBLISHED_KINDS, watchableAmong } from "./kinds.ts";

type RequestOf<Method> =
  Method extends Pick<MethodDefinition<infer Request, never>, "requestDeserialize"> ? Request : never;
type RulesOf<Service extends ServiceDefinition> = {
  readonly [Method in keyof Service]: Rule<RequestOf<Service[Method]>>;
};

type Where = Pick<Right, "namespace" | "name" | "subresource">;

const needs = (verb: string, kind: Kind, where: Where): Requirement => ({
  allOf: [{ verb, kind, ...where }],
});
const onEach = (verb: string, kinds: readonly Kind[], where: Where): Right[] =>
  kinds.map((kind) => ({ verb, kind, ...where }));

const named = ({ namespace, name }: { namespace: string; name: string }): Where => ({
  namespace: required("namespace", namespace),
  name: required("name", name),
});
const statusOf = (request: { namespace: string; name: string }): Where => ({
  ...named(request),
  subresource: "status",
});
const inNamespace = (namespace: string): Where => ({ namespace: required("namespace", namespace) });
const inNamespaceOrAll = (namespace: string): Where => ({ namespace: optional("namespace", namespace) });
const inProject = (project: string): Where => ({ namespace: required("project", project) });
const inProjectOrAll = (project: string): Where => ({ namespace: optional("project", project) });
const stageOf = ({ project, stage }: { project: string; stage: string }): Where => ({
  ...inProject(project),
  name: required("stage", stage),
});
const onStage = (verbs: readonly string[], request: { project: string; stage: string }): Right[] =>
  verbs.map((verb) => ({ verb, kind: Stage, ...stageOf(request) }));
const namedInProject = ({ project, name }: { project: string; name: string }): Where => ({
  ...inProject(project),
  name: required("name", name),
});

const toFreeze =
  (kind: Kind): Rule<{ freeze?: Freeze | undefined }> =>
  ({ freeze }) => ({
    allOf: ["list", "patch"].map((verb) => ({ verb, kind, ...inNamespaceOrAll(freeze?.namespace ?? "") })),
  });
const toFindStages: Rule<{ project: string }> = ({ project }) =>
  needs("list", Stage, inProjectOrAll(project));
const toReadTimeline: RulesOf<TimelineServiceService>["getTimeline"] = ({ filter }) => {
  const namespace = filter?.namespace ?? "";
  return { anyOf: onEach("list", timelineKinds(namespace), inNamespaceOrAll(namespace)) };
};
const toExplain: RulesOf<ExplainServiceService>["explain"] = ({ subject }) => {
  const { kind, ref } = explainedObject(subject);
  return needs("get", kind, ref);
};

const PIPELINE: readonly Kind[] = [Warehouse, Freight, Stage];

const RIGHTS: Readonly<Record<string, Readonly<Record<string, Rule<never>>>>> = {
  "slipway.analysis.v1.RolloutService": {
    getRollout: (request) => needs("get", Rollout, named(request)),
    listRollouts: ({ namespace }) => needs("list", Rollout, inNamespaceOrAll(namespace)),
    watchRollout: (request) => needs("watch", Rollout, named(request)),
    watchRollouts: ({ namespace }) => needs("watch", Rollout, inNamespaceOrAll(namespace)),
    promoteRollout: (request) => needs("patch", Rollout, statusOf(request)),
    abortRollout: (request) => needs("patch", Rollout, statusOf(request)),
    retryRollout: (request) => needs("patch", Rollout, statusOf(request)),
    pauseRollout: (request) => needs("patch", Rollout, named(request)),
    restartRollout: (request) => needs("patch", Rollout, named(request)),
    undoRollout: (request) => needs("get", Rollout, named(request)),
    setImage: (request) => needs("get", Rollout, named(request)),
    freezeRollouts: toFreeze(Rollout),
  } satisfies RulesOf<RolloutServiceService>,

  "slipway.analysis.v1.RunQueryService": {
    getAnalysisRun: (request) => needs("get", AnalysisRun, named(request)),
    backtest: ({ namespace }) => needs("create", AnalysisRun, inNamespace(namespace)),
  } satisfies RulesOf<RunQueryServiceService>,

  "slipway.analysis.v1.RunService": {
    startRun: () => ({ services: ["stages", "ibu"] }),
    terminateRun: () => ({ services: ["stages", "ibu"] }),
    deleteRun: () => ({ services: ["stages", "ibu"] }),
  } satisfies RulesOf<RunServiceService>,

  "slipway.analysis.v1.ShadowService": {
    listDifferences: ({ namespace }) => needs("list", Rollout, inNamespaceOrAll(namespace)),
  } satisfies RulesOf<ShadowServiceService>,

  "slipway.gateway.v1.DashboardService": {
    getDashboardFile: onlyAuthentication,
  } satisfies RulesOf<DashboardServiceService>,

  "slipway.gateway.v1.ResourceService": {
    watchResources(request) {
      const kind = watchableKind(request, watchableAmong(PUBLISHED_KINDS));
      return needs("watch", kind, inNamespaceOrAll(kind.namespaced ? request.namespace : ""));
    },
  } satisfies RulesOf<ResourceServiceService>,

  "slipway.gateway.v1.TimelineService": {
    getTimeline: toReadTimeline,
    watchTimeline: toReadTimeline,
  } satisfies RulesOf<TimelineServiceService>,

  "slipway.ibu.v1.UpgradeService": {
    getUpgrade: () => needs("get", ImageBasedUpgrade, { name: IBU_NAME }),
    watchUpgrade: () => needs("watch", ImageBasedUpgrade, { name: IBU_NAME }),
    setStage: () => needs("patch", ImageBasedUpgrade, { name: IBU_NAME }),
    preflight: () => needs("get", ImageBasedUpgrade, { name: IBU_NAME }),
    releaseKeptData: () => needs("patch", ImageBasedUpgrade, { name: IBU_NAME }),
  } satisfies RulesOf<UpgradeServiceService>,

  "slipway.stages.v1.StageService": {
    getPipeline: ({ project }) => ({ allOf: onEach("list", PIPELINE, inProject(project)) }),
    watchPipeline: ({ project }) => ({ allOf: onEach("watch", PIPELINE, inProject(project)) }),
    getPromotion: (request) => needs("get", Promotion, namedInProject(request)),
    watchPromotion: (request) => needs("watch", Promotion, namedInProject(request)),
    watchRelease: (request) => ({ anyOf: onStage(["promote", "watch"], request) }),
    listFreight: ({ project }) => ({ allOf: onEach("list", [Freight, Stage], inProject(project)) }),
    listPromotions: ({ project }) => needs("list", Promotion, inProject(project)),
    promote: (request) => needs("promote", Stage, stageOf(request)),
    promoteDownstream: (request) => ({ anyOf: onStage(["get", "promote"], request) }),
    dryRun: (request) => needs("promote", Stage, stageOf(request)),
    createFreight: ({ project, warehouse }) => ({
      allOf: [
        { verb: "create", kind: Freight, ...inProject(project) },
        { verb: "get", kind: Warehouse, ...inProject(project), name: required("warehouse", warehouse) },
      ],
    }),
    deleteFreight: ({ project }) => needs("list", Freight, inProject(project)),
    approve: (request) => needs("promote", Stage, stageOf(request)),
    abortPromotion: (request) => needs("patch", Promotion, namedInProject(request)),
    abortVerification: (request) => needs("patch", Stage, stageOf(request)),
    reverify: (request) => needs("patch", Stage, stageOf(request)),
    refresh: (request) => needs("patch", refreshableKind(request.kind), namedInProject(request)),
    findStagesByAnalysisRun: (request) => ({ ...toFindStages(request), orService: "analysis" }),
    findStagesByUpstreamStage: toFindStages,
    findStagesByWarehouse: toFindStages,
    findStagesByApplication: toFindStages,
    freezeStages: toFreeze(Stage),
  } satisfies RulesOf<StageServiceService>,

  "slipway.traffic.v1.RouteService": {
    route: () => ({ services: ["analysis"] }),
  } satisfies RulesOf<RouteServiceService>,

  "slipway.traffic.v1.TrafficTargetService": {
    getApp: ({ namespace }) => needs("list", TrafficTarget, inNamespace(namespace)),
    listApps: ({ namespace }) => needs("list", TrafficTarget, inNamespaceOrAll(namespace)),
    setWeights: ({ namespace }) => needs("list", TrafficTarget, inNamespace(namespace)),
  } satisfies RulesOf<TrafficTargetServiceService>,

  "slipway.why.v1.ExplainService": { explain: toExplain } satisfies RulesOf<ExplainServiceService>,
  "slipway.why.v1.WhyService": { why: toExplain } satisfies RulesOf<WhyServiceService>,
};

/** Throws for a method without an entry. */
export function ruleFor(path: string): Rule {
  const [, service = "", method = ""] = path.split("/");
  const rule = RIGHTS[service]?.[method.charAt(0).toLowerCase() + method.slice(1)];
  if (rule === undefined) throw new Error(`the gRPC method ${path} has no entry in the table of rights`);
  return rule as Rule;
}
