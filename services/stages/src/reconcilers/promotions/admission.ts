// What Kargo's webhook does to a new Promotion, and the Freight with which one starts.
import { type MergePatch, sameJson } from "@slipway/kube";
import {
  type Freight,
  type FreightCollection,
  type FreightReference,
  KARGO,
  type Promotion,
  type Stage,
} from "@slipway/resources";
import { collectionId, originKey } from "../../model/freight-identity.ts";
import { candidateFor, isAvailable } from "../stages/availability.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import { AUTOMATIC, marksOf } from "./draft.ts";
import type { Snapshot } from "./tasks.ts";

/** The Freight that a Promotion asks for, if the Stage may have it. */
export function targetOf(
  { spec }: Promotion,
  stage: Stage,
  allFreight: readonly Freight[],
  now: number,
): Freight {
  if (spec.freight) {
    const freight = allFreight.find(({ metadata }) => metadata.name === spec.freight);
    if (freight === undefined) throw new TerminalError(`Freight ${spec.freight} does not exist`);
    if (isAvailable(freight, stage, now)) return freight;
    throw new TerminalError(`Freight ${spec.freight} is not available to Stage ${spec.stage}`);
  }
  if (spec.origin === undefined) throw new TerminalError("the Promotion names neither Freight nor an origin");
  const candidate = candidateFor(stage, spec.origin, allFreight, now);
  if (candidate) return candidate;
  throw new TerminalError(`no Freight from ${originKey(spec.origin)} is available to Stage ${spec.stage}`);
}

export interface Admitted {
  readonly stage: Stage;
  readonly freight: Freight;
  /** What auto-promotion would choose from the same origin. */
  readonly candidate: Freight | undefined;
  readonly snapshot: Snapshot;
}

/** Overwrites whatever the author wrote in these fields: their own steps would run with the Project's credentials. */
export function admissionPatch(
  { metadata }: Promotion,
  { stage, freight, candidate, snapshot }: Admitted,
): MergePatch {
  const { labels, annotations, ownerReferences } = marksOf(stage);
  const steers = stage.status?.autoPromotionEnabled === true && metadata.annotations?.[AUTOMATIC] !== "true";
  const isCandidate = candidate?.metadata.name === freight.metadata.name;
  const origin = originKey(freight.origin);
  const otherOwners = metadata.ownerReferences?.filter(
    ({ controller, uid }) => !controller && uid !== stage.metadata.uid,
  );
  return {
    metadata: {
      labels: { [KARGO.shard]: null, ...labels },
      annotations: {
        ...annotations,
        [KARGO.autoPromotionHold]: steers && !isCandidate ? origin : null,
        [KARGO.autoPromotionResume]: steers && isCandidate ? origin : null,
      },
      ownerReferences: [...(otherOwners ?? []), ...ownerReferences],
    },
    spec: {
      freight: freight.metadata.name,
      origin: null,
      steps: snapshot.steps,
      vars: snapshot.vars.length > 0 ? snapshot.vars : null,
    },
  };
}

/** Whether a merge patch would leave the value as it is. */
export function changesNothing(patch: unknown, value: unknown): boolean {
  if (!isRecord(patch)) return sameJson(patch, value ?? null);
  return isRecord(value) && Object.entries(patch).every(([key, part]) => changesNothing(part, value[key]));
}

function isRecord(value: unknown): value is Readonly<Record<string, unknown>> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function referenceTo({
  metadata,
  origin,
  commits,
  images,
  charts,
  artifacts,
}: Freight): FreightReference {
  return { name: metadata.name, origin, commits, images, charts, artifacts };
}

/** The target, and for each other origin that is still requested, what the last Promotion to run had. */
export function collectionFor({ spec, status }: Stage, freight: Freight): FreightCollection {
  const held = {
    ...status?.freightHistory?.[0]?.items,
    ...status?.lastPromotion?.status?.freightCollection?.items,
    [originKey(freight.origin)]: referenceTo(freight),
  };
  const requested = new Set(spec.requestedFreight.map(({ origin }) => originKey(origin)));
  const members = Object.entries(held).filter(([origin]) => requested.has(origin));
  return { id: collectionId(members.map(([, { name = "" }]) => name)), items: Object.fromEntries(members) };
}
