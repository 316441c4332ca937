import {
  type Draft,
  KARGO,
  namespaceOf,
  type Promotion,
  controllerReference,
  type Stage,
} from "@slipway/resources";
import { shardOf } from "../../model/shard.ts";
import { labelValue, ulid } from "./names.ts";

/** Tells an automatic Promotion from one that was written by hand, which names no actor either. */
export const AUTOMATIC = "slipway/auto-promotion";

/** On an automatic rollback: the Promotion that it undoes. */
export const ROLLBACK_OF = "slipway/rollback-of";

const MAX_STAGE_IN_NAME = 218;

/** Kargo's CRD demands a step. It stays only if the Stage's cannot be had. */
const PLACEHOLDER = { uses: "fail", config: { message: "this Promotion has not been admitted" } };

/** A Promotion to create. One without an actor is automatic. */
export function draftPromotion(
  stage: Stage,
  freightName: string,
  { actor, now }: { readonly actor?: string | undefined; readonly now: number },
): Draft<Promotion> {
  const stem = trimmed(stage.metadata.name.slice(0, MAX_STAGE_IN_NAME));
  const { labels, annotations, ownerReferences } = marksOf(stage);
  return {
    metadata: {
      name: `${stem}.${ulid(now)}.${trimmed(freightName.slice(0, 7))}`.toLowerCase(),
      namespace: namespaceOf(stage),
      labels,
      annotations: { ...annotations, ...(actor ? { [KARGO.createActor]: actor } : { [AUTOMATIC]: "true" }) },
      ownerReferences,
    },
    spec: { stage: stage.metadata.name, freight: freightName, steps: [PLACEHOLDER] },
  };
}

export function draftRollback(
  stage: Stage,
  freightName: string,
  undone: string,
  now: number,
): Draft<Promotion> {
  const draft = draftPromotion(stage, freightName, { actor: "controller:auto-rollback", now });
  const { autoPromotionEnabled, freightHistory = [] } = stage.status ?? {};
  const [origin] =
    freightHistory
      .flatMap(({ items = {} }) => Object.entries(items))
      .find(([, { name }]) => name === freightName) ?? [];
  const annotations = {
    ...draft.metadata.annotations,
    [KARGO.rollback]: "true",
    [ROLLBACK_OF]: undone,
    // Kargo's webhook gives a controller's Promotion no hold, and lets nobody add one later.
    ...(autoPromotionEnabled && origin && { [KARGO.autoPromotionHold]: origin }),
  };
  return { ...draft, metadata: { ...draft.metadata, annotations } };
}

/** The metadata that ties a Promotion to its Stage. */
export function marksOf(
  stage: Stage,
): Required<Pick<Promotion["metadata"], "labels" | "annotations" | "ownerReferences">> {
  const { name } = stage.metadata;
  const shard = shardOf(stage);
  return {
    labels: { [KARGO.stage]: labelValue(name), ...(shard && { [KARGO.shard]: shard }) },
    annotations: { [KARGO.stage]: name },
    ownerReferences: [controllerReference(stage)],
  };
}

function trimmed(part: string): string {
  return part.replace(/[.-]+$/, "");
}
