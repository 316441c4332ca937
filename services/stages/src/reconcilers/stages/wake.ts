// What wakes a Stage, beyond a change to the Stage itself and its own timers.
import type { Change, ClusterView, Index, Query } from "@slipway/cluster";
import {
  AnalysisRun,
  Application,
  Freight,
  KARGO,
  keyOf,
  type Kind,
  type KubeObject,
  Namespace,
  namespaceOf,
  Project,
  ProjectConfig,
  Promotion,
  type Ref,
  Stage,
  Warehouse,
} from "@slipway/resources";
import type { Wake } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { isInShard } from "../../model/shard.ts";
import { mayPredateItsSync } from "../../clients/argo-cd/report.ts";
import { isFinished } from "../promotions/phase.ts";
import { entryFor } from "./availability.ts";
import { stagesAuthorizedBy } from "../../clients/argo-cd/authorized-stages.ts";
import { byAnalysisRun, byApplication, byUpstreamStage, byWarehouse } from "./indexes.ts";
import { isControlFlow } from "./observed.ts";

/** The Stages of this shard that a query finds or a reference names; or one by name, whatever its shard. */
type Target =
  | { readonly found: Query<Stage>; readonly only?: (stage: Stage) => boolean }
  | { readonly named: Ref }
  | { readonly inAnyShard: Ref };

interface Rule<T extends KubeObject = KubeObject> {
  readonly kind: Kind<T>;
  readonly cause: string;
  targets(change: Change<T>): readonly Target[];
}

export const WAKE_RULES: readonly Rule[] = [
  rule(Freight, "Freight was verified upstream", (change) =>
    downstreamOf(change.object, keysAdded(change, "verifiedIn")),
  ),
  rule(Freight, "Freight was approved", (change) =>
    keysAdded(change, "approvedFor").map((name) => ({ inAnyShard: beside(change.object, name) })),
  ),
  rule(Freight, "a Warehouse made Freight", ({ object, before }) =>
    before ? [] : offeredTo(byWarehouse, [object.origin.name], object),
  ),
  rule(Freight, "Freight was marked as being in it", (change) =>
    keysAdded(change, "currentlyIn").map((name) => ({ named: beside(change.object, name) })),
  ),
  rule(Freight, "verified Freight came back upstream", (change) =>
    downstreamOf(
      change.object,
      keysAdded(change, "currentlyIn").filter((stage) => entryFor(change.before?.status?.verifiedIn, stage)),
    ),
  ),

  onField(Application, "an Application's health changed", (app) => app.status?.health?.status, tiedTo),
  onField(Application, "an Application's sync status changed", (app) => app.status?.sync?.status, tiedTo),
  onField(Application, "an Application's revision changed", (app) => app.status?.sync?.revision, tiedTo),
  onField(
    Application,
    "an Application's revisions changed",
    (app) => app.status?.sync?.revisions?.join(),
    tiedTo,
  ),
  onField(
    Application,
    "an Application's operation moved on",
    (app) => app.status?.operationState?.phase,
    tiedTo,
  ),
  rule(Application, "an Application was assessed after its sync", ({ before, after }) =>
    before && after && before.status?.reconciledAt !== after.status?.reconciledAt && wasBehind(before, after)
      ? tiedTo(after)
      : [],
  ),

  onField(AnalysisRun, "its AnalysisRun changed phase", (run) => run.status?.phase, verifyingWith),

  onField(Promotion, "its Promotion changed phase", (promotion) => promotion.status?.phase, stageOf),
  rule(Promotion, "its Promotion was deleted unfinished", ({ object, after }) =>
    after || isFinished(object) ? [] : stageOf(object),
  ),

  rule(ProjectConfig, "the ProjectConfig changed", (change) =>
    hasSpecChanged(change) ? allIn(namespaceOf(change.object)) : [],
  ),
  rule(Project, "the Project changed", (change) =>
    hasSpecChanged(change) ? allIn(change.object.metadata.name) : [],
  ),
  onField(
    Namespace,
    "the namespace joined or left a Project",
    ({ metadata }) => metadata.labels?.[KARGO.project],
    ({ metadata }) => allIn(metadata.name),
  ),
  rule(Warehouse, "a Warehouse appeared", ({ object, before }) => (before ? [] : allIn(namespaceOf(object)))),
];

export function watch({ cluster, scope, log }: StagesContext, wake: Wake): void {
  const stages: Stages = {
    peek: (kind, query) => cluster.peek(kind, query),
    peekAt: (kind, ref) => cluster.peekAt(kind, ref),
    isInShard: (stage) => isInShard(stage, scope),
  };
  // Each rule has its own listener, so that one that throws does not stop the others.
  for (const each of WAKE_RULES) {
    cluster.onChange(each.kind, (change) => {
      for (const key of keysWoken(each, change, stages)) {
        log.debug({ key, cause: each.cause, by: keyOf(change.object.metadata) }, "waking a Stage");
        wake(key);
      }
    });
  }
}

export interface Stages extends Pick<ClusterView, "peek" | "peekAt"> {
  readonly isInShard: (stage: Stage) => boolean;
}

/** The keys that one rule wakes for one change, each once. */
export function keysWoken(wakeRule: Rule, change: Change<KubeObject>, stages: Stages): string[] {
  const refs = wakeRule.targets(change).flatMap((target) => {
    if ("inAnyShard" in target) return [target.inAnyShard];
    const found =
      "found" in target
        ? stages.peek(Stage, target.found).filter((stage) => target.only?.(stage) ?? true)
        : [stages.peekAt(Stage, target.named)];
    return found.flatMap((stage) => (stage && stages.isInShard(stage) ? [stage.metadata] : []));
  });
  return [...new Set(refs.map(keyOf))];
}

function rule<T extends KubeObject>(kind: Kind<T>, cause: string, targets: Rule<T>["targets"]): Rule<T> {
  return { kind, cause, targets };
}

/** An absent field counts as empty. The bus skips versions, so a first sighting is a change from nothing. */
function onField<T extends KubeObject>(
  kind: Kind<T>,
  cause: string,
  field: (object: T) => string | undefined,
  targets: (object: T) => Target[],
): Rule<T> {
  return rule(kind, cause, ({ before, after }) =>
    after && (field(after) ?? "") !== ((before && field(before)) ?? "") ? targets(after) : [],
  );
}

function keysAdded(
  { before, after }: Change<Freight>,
  map: "verifiedIn" | "approvedFor" | "currentlyIn",
): string[] {
  return Object.keys(after?.status?.[map] ?? {}).filter(
    (key) => !Object.hasOwn(before?.status?.[map] ?? {}, key),
  );
}

/** Either version may know of the sync: the bus can skip the one in between. */
function wasBehind(before: Application, { status }: Application): boolean {
  return (
    mayPredateItsSync(before.status) ||
    mayPredateItsSync({ ...status, reconciledAt: before.status?.reconciledAt ?? "" })
  );
}

function hasSpecChanged({ before, after }: Change<KubeObject>): boolean {
  return before?.metadata.generation !== after?.metadata.generation;
}

function downstreamOf(freight: Freight, stages: readonly string[]): Target[] {
  return offeredTo(byUpstreamStage, stages, freight);
}

/** New Freight changes nothing for a Stage that waits for a person. A change of its policy wakes it anyway. */
function offeredTo(index: Index<Stage>, values: readonly string[], freight: Freight): Target[] {
  const found = { namespace: namespaceOf(freight), where: { index, values } };
  return [{ found, only: (stage) => isControlFlow(stage) || stage.status?.autoPromotionEnabled !== false }];
}

function tiedTo(application: Application): Target[] {
  const authorized = stagesAuthorizedBy(application).map((named) => ({ named }));
  return [indexed(byApplication, [keyOf(application.metadata)]), ...authorized];
}

function verifyingWith({ metadata }: AnalysisRun): Target[] {
  return [indexed(byAnalysisRun, [keyOf(metadata)])];
}

function stageOf(promotion: Promotion): Target[] {
  return [{ named: beside(promotion, promotion.spec.stage) }];
}

function allIn(namespace: string): Target[] {
  return [{ found: { namespace } }];
}

function indexed(index: Index<Stage>, values: readonly string[]): Target {
  return { found: { where: { index, values } } };
}

function beside(object: KubeObject, name: string): Ref {
  return { namespace: namespaceOf(object), name };
}
