// A revision gets requests only through selectors that match its pods. Users edit those selectors, often in the same
// change as the pod template, so a set's ready pods do not prove that anything reaches them.
import { patch } from "@slipway/cluster/writes";
import {
  isPodWarm,
  Pod,
  POD_HASH_LABEL,
  type ReplicaSet,
  selects,
  type StringMap,
  TRAFFIC_LABEL,
} from "@slipway/resources";
import { pingPongPair, type PodSelector } from "@slipway/routers";
import { type Effect, hasFailed, type Observed } from "./observed.ts";
import { metadataFor } from "./sets/ephemeral.ts";
import { isFullyLabelled, mayHavePods, type Revision } from "./sets/revision.ts";
import { blueGreenOf, canaryOf } from "./spec.ts";
import { isAborted, isPromoted, revisionsOf, type Update } from "./update.ts";

export interface Selection {
  /** They give serving pods the labels that a selector has gained together with the pod template. */
  readonly effects: readonly Effect[];
  /** Names a selector that matches no pod of a revision that needs it. */
  readonly error: string | undefined;
}

/** Keeps one pass short. The next pass makes the next batch. */
const POD_PATCHES_PER_PASS = 20;

export function checkSelection(update: Update, observed: Observed): Selection {
  const { rollout, latest } = update;
  const selectors = selectorsOf(update, observed);
  const own = rollout.spec.template?.metadata?.labels ?? {};
  const serving = selectors.flatMap(({ source, labels, isStable, hash }) => {
    const revision = revisionsOf(update).find((each) => each.hash === hash) ?? update.stable;
    return isStable && revision !== latest ? [{ source, labels, revision }] : [];
  });
  // A label that a pod has is never overwritten: metrics tell versions apart by such labels.
  const gained = (revision: Revision): StringMap =>
    Object.fromEntries(
      serving
        .flatMap((each) => (each.revision === revision ? Object.entries(each.labels) : []))
        .filter(([key, value]) => own[key] === value),
    );

  const effects = revisionsOf(update).flatMap((revision) => labelling(revision, gained(revision)));
  // A full promotion is a way out. It can be asked for once the status shows the new revision.
  const mayHold =
    update.shortcut === undefined && !isPromoted(update) && rollout.status?.currentPodHash === latest.hash;
  const toBeUsed = selectors.filter(
    ({ isStable }) => !isAborted(update) && (isStable || !isPromoted(update)),
  );
  const [error] = [
    ...(mayHold ? serving : []).flatMap(({ source, labels, revision }) =>
      mismatch(
        source,
        labels,
        revision,
        gained(revision),
        "Restore the selector, or promote the update in full",
      ),
    ),
    ...toBeUsed.flatMap(({ source, labels }) =>
      mismatch(
        source,
        labels,
        latest,
        {},
        "Add the label to the pod template, or take it out of the selector",
      ),
    ),
  ];
  return { effects: effects.slice(0, POD_PATCHES_PER_PASS), error };
}

/** Whether only the pods can show that every selector matches them. If not, `checkSelection` has nothing to find. */
export function isSelectionInDoubt(observed: Observed): boolean {
  const { rollout, replicaSets } = observed;
  const selectors = selectorsOf({ rollout, status: rollout.status ?? {} }, observed);
  return replicaSets.some(
    (set) =>
      mayHavePods(set) &&
      selectors.some(({ labels }) => !selects({ matchLabels: labels }, sureLabelsOf(set))),
  );
}

/** The labels that every pod of the set is known to have. It gives up a pod that loses one of its selector's. */
function sureLabelsOf(set: ReplicaSet): StringMap {
  const { selector, template } = set.spec;
  return (isFullyLabelled(set) ? template.metadata?.labels : selector.matchLabels) ?? {};
}

/** Without the labels that Slipway itself moves between pods. */
function selectorsOf(
  { rollout, status }: Pick<Update, "rollout" | "status">,
  { services, route }: Observed,
): (PodSelector & { readonly hash: string | undefined })[] {
  const canary = canaryOf(rollout);
  const stableNames = [
    canary?.stableService,
    canary && pingPongPair(canary, status)?.stable,
    blueGreenOf(rollout)?.activeService,
  ];
  const named = services.map(({ metadata: { name }, spec }) => ({
    source: `Service "${name}"`,
    labels: spec.selector ?? {},
    isStable: stableNames.includes(name),
  }));
  const moved = [
    POD_HASH_LABEL,
    TRAFFIC_LABEL,
    ...Object.keys({ ...metadataFor("candidate", rollout).labels, ...metadataFor("stable", rollout).labels }),
  ];
  return [...named, ...((hasFailed(route) ? undefined : route?.selectors) ?? [])].map((selector) => ({
    ...selector,
    hash: selector.labels[POD_HASH_LABEL],
    labels: Object.fromEntries(Object.entries(selector.labels).filter(([key]) => !moved.includes(key))),
  }));
}

function labelling({ activePods = [] }: Revision, wanted: StringMap): Effect[] {
  if (Object.keys(wanted).length === 0) return [];
  return activePods.flatMap((pod) => {
    const lacking = Object.entries(wanted).filter(([key]) => !Object.hasOwn(pod.metadata.labels ?? {}, key));
    const labels = Object.fromEntries(lacking);
    return lacking.length === 0 ? [] : [{ action: patch(Pod, pod, { metadata: { labels } }) }];
  });
}

/** Pods are judged as they are, because an admission webhook can add labels that their template lacks. */
function mismatch(
  source: string,
  selector: StringMap,
  { activePods = [], number }: Revision,
  gained: StringMap,
  remedy: string,
): string[] {
  const labelsOf = ({ metadata }: Pod): StringMap => ({ ...gained, ...metadata.labels });
  const isSelected = (pod: Pod): boolean =>
    isPodWarm(pod) && selects({ matchLabels: selector }, labelsOf(pod));
  const sample = activePods.find(isPodWarm);
  if (sample === undefined || activePods.some(isSelected)) return [];
  const lacking = Object.entries(selector).filter(([key, value]) => labelsOf(sample)[key] !== value);
  const labels = lacking.map((pair) => pair.join("=")).join(", ");
  return [`spec.strategy: ${source} selects no pod of revision ${number}, which lacks ${labels}. ${remedy}`];
}
