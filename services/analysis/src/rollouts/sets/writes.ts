// All of a pass's changes to one ReplicaSet go into one patch.
import { patch, remove } from "@slipway/cluster/writes";
import { type Event, type MergePatch, mergePatch } from "@slipway/kube";
import {
  byAge,
  DESIRED_REPLICAS_ANNOTATION,
  EPHEMERAL_METADATA_ANNOTATION,
  type LabelsAndAnnotations,
  namespaceOf,
  Pod,
  type PodTemplateSpec,
  ReplicaSet,
  REVISION_ANNOTATION,
  REVISION_HISTORY_ANNOTATION,
  SCALE_DOWN_DEADLINE_ANNOTATION,
  timestamp,
} from "@slipway/resources";
import { type Effect, normal } from "../observed.ts";
import { revisionHistoryLimitOf, strategyOf } from "../spec.ts";
import { startEvents } from "../start-events.ts";
import { isAborted, revisionsOf, type Update } from "../update.ts";
import { avoiding, withoutAntiAffinity } from "./anti-affinity.ts";
import { inheritedAnnotations } from "./create.ts";
import {
  injectedInto,
  isEmpty,
  metadataFor,
  onlyKeys,
  podPatch,
  recordOf,
  union,
  withMetadata,
  withoutKeys,
} from "./ephemeral.ts";
import {
  isCaughtUp,
  isFullyLabelled,
  mayHavePods,
  type Revision,
  revisionNumberOf,
  STABLE_REVISION_ANNOTATION,
  SURGED_FROM_ANNOTATION,
} from "./revision.ts";
import type { Resize, Surges } from "./sizing.ts";
import { withTrafficLabel } from "./traffic-label.ts";

/** Keeps one pass short. The next pass makes the next batch. */
const POD_PATCHES_PER_PASS = 20;
const REVISION_HISTORY_ENTRIES = 100;

/**
 * A set that comes back into use is written first, then any that frees room by giving up a surge, and then the resized
 * sets in the order given. `isPromoting` says that this pass replaces the stable revision.
 */
export function setWrites(
  update: Update,
  resizes: readonly Resize[],
  surges: Surges,
  isPromoting: boolean,
): Effect[] {
  const resized = new Map(resizes.map((resize) => [resize.revision, resize]));
  // Taking over from another controller must write no set. So the stable-revision annotation is first written when it
  // is needed, or together with another change.
  const mustMark =
    isPromoting ||
    update.restarted === true ||
    revisionsOf(update).some(({ stableAs }) => stableAs !== undefined);
  const renumbered = [update.latest].filter(
    ({ set, number }) => ![0, number].includes(revisionNumberOf(set)),
  );
  const freeing = revisionsOf(update).filter((each) => (surges.get(each) ?? 0) < each.surge.size);
  return [...new Set([...renumbered, ...freeing, ...resized.keys(), ...revisionsOf(update)])].flatMap(
    (revision) => {
      const resize = resized.get(revision);
      const isMarking = mustMark || (resize !== undefined && resize.size !== revision.size);
      const started = renumbered.includes(revision) ? startEvents(update.rollout, revision) : [];
      const size = sizeOf(resize?.size ?? revision.size, surges.get(revision));
      return setWrite(revision, size, changeTo(update, revision, resize, size, isMarking), started);
    },
  );
}

/** Resizes sets and ends any surge, and leaves all else about them as it is. */
export function sizeWrites(update: Update, resizes: readonly Resize[]): Effect[] {
  const resized = new Map(resizes.map((resize) => [resize.revision, resize]));
  const freeing = revisionsOf(update).filter(({ surge }) => surge.size > 0);
  return [...new Set([...freeing, ...resized.keys()])].flatMap((revision) => {
    const resize = resized.get(revision);
    const { metadata, spec } = revision.set;
    const { annotations = {} } = metadata;
    const size = sizeOf(resize?.size ?? revision.size);
    const change = mergePatch(
      { metadata: { annotations }, spec: { replicas: spec.replicas } },
      {
        metadata: {
          annotations: {
            ...annotations,
            ...size.annotations,
            ...(resize && sizeAnnotations(update, resize)),
          },
        },
        spec: { replicas: size.replicas },
      },
    );
    return setWrite(revision, size, change);
  });
}

/** A set's size as it is stored. */
interface StoredSize {
  readonly replicas: number;
  readonly annotations: Record<string, string | undefined>;
}

function sizeOf(size: number, surge = 0): StoredSize {
  const isSurged = size > 0 && surge > 0;
  return {
    replicas: isSurged ? size + surge : size,
    annotations: { [SURGED_FROM_ANNOTATION]: isSurged ? String(size) : undefined },
  };
}

function setWrite(
  { set, number }: Revision,
  { replicas: to }: StoredSize,
  change: MergePatch | undefined,
  events: readonly Event[] = [],
): Effect[] {
  if (change === undefined) return [];
  const size = set.spec.replicas;
  const message = `Scaled ${to > size ? "up" : "down"} ReplicaSet ${set.metadata.name} (revision ${number}) from ${size} to ${to}`;
  return [
    {
      action: patch(ReplicaSet, set, change),
      events: to === size ? events : [...events, normal("ScalingReplicaSet", message)],
    },
  ];
}

/** Relabels live pods, once their set's template is updated and so creates no more pods with the old labels. */
export function podWrites(update: Update): Effect[] {
  return revisionsOf(update)
    .flatMap((revision) => podChanges(update, revision))
    .slice(0, POD_PATCHES_PER_PASS);
}

/** Whether every pod of the latest revision, and every pod that its set will make, has the metadata of its role. */
export function isRelabelled(update: Update): boolean {
  if (!isInjecting(update, update.latest)) return true;
  const { set, activePods } = update.latest;
  const [injected, wanted] = [injectedInto(set), appliedMetadata(update, update.latest)];
  const template = { metadata: set.spec.template.metadata ?? {} };
  return (
    (activePods !== undefined || !mayNeedRelabelling(set)) &&
    [template, ...(activePods ?? [])].every((each) => podPatch(each, injected, wanted) === undefined)
  );
}

/**
 * Whether pods may differ from their set's template in what is injected. A set's status shows a label that is missing
 * or has another value. It shows no label that is left over, and no annotation.
 */
export function mayNeedRelabelling(set: ReplicaSet): boolean {
  const injected = injectedInto(set);
  if (isEmpty(injected) || !mayHavePods(set)) return false;
  const wanted = set.spec.template.metadata?.labels ?? {};
  return (
    !isCaughtUp(set) ||
    !isFullyLabelled(set) ||
    Object.keys(injected.annotations ?? {}).length > 0 ||
    Object.keys(injected.labels ?? {}).some((key) => !Object.hasOwn(wanted, key))
  );
}

export function surplusHistory({ rollout, others }: Update): Effect[] {
  return others
    .toSorted((a, b) => byAge(b.set, a.set))
    .slice(revisionHistoryLimitOf(rollout))
    .filter(({ size, pods, caughtUp }) => size === 0 && pods === 0 && caughtUp)
    .map(({ set }) => ({ action: remove(ReplicaSet, set) }));
}

function changeTo(
  update: Update,
  revision: Revision,
  resize: Resize | undefined,
  size: StoredSize,
  isMarking: boolean,
): MergePatch | undefined {
  const { rollout, latest, stable } = update;
  const { set } = revision;
  const isLatest = revision === latest;
  const wanted = {
    ...(isLatest && { ...inheritedAnnotations(rollout), ...revisionAnnotations(revision) }),
    [EPHEMERAL_METADATA_ANNOTATION]: recordOf(injectedAfter(update, revision)),
    ...size.annotations,
    ...(resize && sizeAnnotations(update, resize)),
    ...(isMarking && revision === stable && { [STABLE_REVISION_ANNOTATION]: String(revision.number) }),
    // An aborted revision loses its stable-revision annotation, so that returning to it is no fast rollback.
    ...(isLatest && isAborted(update) && { [STABLE_REVISION_ANNOTATION]: undefined }),
  };
  const annotations = Object.entries(wanted)
    .filter(([key, value]) => value !== set.metadata.annotations?.[key])
    .map(([key, value]) => [key, value ?? null]);

  const { minReadySeconds = 0 } = rollout.spec;
  const template = templateFor(update, revision);
  // Comparing templates would be most of the cost of a pass, and nearly always they are one object.
  const templateChange = template === set.spec.template ? undefined : mergePatch(set.spec.template, template);
  const spec = {
    ...(size.replicas !== set.spec.replicas && { replicas: size.replicas }),
    ...(isLatest && minReadySeconds !== (set.spec.minReadySeconds ?? 0) && { minReadySeconds }),
    ...(templateChange && { template: templateChange }),
  };
  const change = {
    ...(annotations.length > 0 && { metadata: { annotations: Object.fromEntries(annotations) as object } }),
    ...(Object.keys(spec).length > 0 && { spec }),
  };
  return Object.keys(change).length > 0 ? change : undefined;
}

function sizeAnnotations(
  { latest, stable, replicas }: Update,
  { revision, deadline }: Resize,
): Record<string, string | undefined> {
  return {
    [SCALE_DOWN_DEADLINE_ANNOTATION]: deadline === undefined ? undefined : timestamp(deadline),
    ...((revision === latest || revision === stable) && { [DESIRED_REPLICAS_ANNOTATION]: String(replicas) }),
  };
}

/** A set that comes back into use takes a new number, and remembers its old ones. */
function revisionAnnotations({ set, number }: Revision): Record<string, string> {
  const stored = revisionNumberOf(set);
  if (stored === number || stored === 0) return { [REVISION_ANNOTATION]: String(number) };
  const earlier = set.metadata.annotations?.[REVISION_HISTORY_ANNOTATION]?.split(",") ?? [];
  return {
    [REVISION_ANNOTATION]: String(number),
    [REVISION_HISTORY_ANNOTATION]: [...earlier, stored].slice(-REVISION_HISTORY_ENTRIES).join(","),
  };
}

function templateFor(update: Update, revision: Revision): PodTemplateSpec {
  const { rollout, latest, stable } = update;
  const { set } = revision;
  const labelled = isInjecting(update, revision)
    ? withMetadata(withoutKeys(set.spec.template, injectedInto(set)), appliedMetadata(update, revision))
    : set.spec.template;
  const template = withTrafficLabel(labelled, rollout, revision === stable);
  if (revision !== latest || latest === stable) return template;

  const { antiAffinity } = strategyOf(rollout);
  return antiAffinity
    ? avoiding(template, antiAffinity, namespaceOf(rollout), stable.hash)
    : withoutAntiAffinity(template);
}

function wantedMetadata({ rollout, latest, stable }: Update, revision: Revision): LabelsAndAnnotations {
  return metadataFor(revision === stable ? "stable" : revision === latest ? "candidate" : "retired", rollout);
}

function isInjecting(update: Update, revision: Revision): boolean {
  return !isEmpty(injectedInto(revision.set)) || !isEmpty(wantedMetadata(update, revision));
}

/** The metadata to inject, plus the template's own values for the keys that an earlier injection overwrote. */
function appliedMetadata(update: Update, revision: Revision): LabelsAndAnnotations {
  const { set } = revision;
  const own = revision === update.latest ? update.rollout.spec.template?.metadata : undefined;
  const underneath = union(own ?? {}, { labels: set.spec.selector.matchLabels });
  return union(onlyKeys(underneath, injectedInto(set)), wantedMetadata(update, revision));
}

/** An injected key stays in the annotation until no pod has it, because only keys listed there may be removed. */
function injectedAfter(update: Update, revision: Revision): LabelsAndAnnotations {
  if (!isInjecting(update, revision)) return {};
  const [injected, wanted] = [injectedInto(revision.set), wantedMetadata(update, revision)];
  const arePodsDone =
    (revision.activePods !== undefined || !mayNeedRelabelling(revision.set)) &&
    isTemplateDone(revision, injected, appliedMetadata(update, revision)) &&
    podChanges(update, revision).length === 0;
  return arePodsDone || revision.size === 0 ? wanted : union(injected, wanted);
}

function isTemplateDone(
  { set, caughtUp }: Revision,
  injected: LabelsAndAnnotations,
  wanted: LabelsAndAnnotations,
): boolean {
  return caughtUp && podPatch({ metadata: set.spec.template.metadata ?? {} }, injected, wanted) === undefined;
}

function podChanges(update: Update, revision: Revision): Effect[] {
  if (!isInjecting(update, revision)) return [];
  const [injected, wanted] = [injectedInto(revision.set), appliedMetadata(update, revision)];
  if (!isTemplateDone(revision, injected, wanted)) return [];
  return (revision.activePods ?? []).flatMap((pod) => {
    const change = podPatch(pod, injected, wanted);
    return change === undefined ? [] : [{ action: patch(Pod, pod, change) }];
  });
}
