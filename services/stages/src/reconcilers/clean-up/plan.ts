import {
  byAge,
  Freight,
  isDeleting,
  type Kind,
  type KubeObject,
  Promotion,
  type Stage,
} from "@slipway/resources";
import type { Effect, Plan } from "@slipway/runtime";
import { originKey } from "../../model/freight-identity.ts";
import { isFinished } from "../promotions/phase.ts";

export interface ProjectObjects {
  readonly stages: readonly Stage[];
  readonly promotions: readonly Promotion[];
  readonly freight: readonly Freight[];
}

export interface Retention {
  /** How many to keep beyond the oldest in use, for each Stage or Warehouse. */
  readonly keepCount: number;
  /** Nothing younger is deleted. */
  readonly keepHours: number;
}

export interface Deletion extends Effect {
  readonly kind: Kind;
  readonly object: KubeObject;
}

export const HOUR_MS = 3_600_000;

export function plan(observed: ProjectObjects, retention: Retention, now: number): Plan<Deletion> {
  const { promotions, freight } = expired(observed, retention, now);
  const effects = [
    ...promotions.map((object): Deletion => ({ kind: Promotion, object })),
    ...freight.map((object): Deletion => ({ kind: Freight, object })),
  ].filter(({ object }) => !isDeleting(object));
  return { effects, irreversible: effects.length > 0, wakeAt: now + HOUR_MS };
}

export function expired(
  { stages, promotions, freight }: ProjectObjects,
  retention: Retention,
  now: number,
): Omit<ProjectObjects, "stages"> {
  const isOld = ({ metadata }: KubeObject): boolean =>
    now - Date.parse(metadata.creationTimestamp) >= retention.keepHours * HOUR_MS;
  const surplus = <T extends KubeObject>(oldestFirst: readonly T[], isInUse: (object: T) => boolean): T[] => {
    const oldestInUse = oldestFirst.findIndex(isInUse);
    const unused = oldestInUse === -1 ? oldestFirst.length : oldestInUse;
    return oldestFirst.slice(0, Math.max(0, unused - retention.keepCount)).filter(isOld);
  };

  const shownByStages = new Set(
    stages.flatMap(({ status }) => [status?.currentPromotion?.name, status?.lastPromotion?.name]),
  );
  const wanted = new Set([
    ...promotions.filter((each) => !isFinished(each)).map(({ spec }) => spec.freight),
    ...stages.flatMap(({ status }) =>
      Object.values(status?.freightHistory?.[0]?.items ?? {}).map(({ name }) => name),
    ),
  ]);
  const isWanted = ({ metadata, status }: Freight): boolean =>
    wanted.has(metadata.name) || Object.keys(status?.currentlyIn ?? {}).length > 0;

  return {
    promotions: groups(promotions.toSorted(byAge), ({ spec }) => spec.stage)
      .flatMap((group) => surplus(group, (each) => !isFinished(each)))
      .filter(({ metadata }) => !shownByStages.has(metadata.name)),
    freight: groups(freight.toSorted(byDiscovery), ({ origin }) => originKey(origin)).flatMap((group) =>
      surplus(group, isWanted),
    ),
  };
}

function byDiscovery(a: Freight, b: Freight): number {
  const at = ({ discoveredAt, metadata }: Freight): number =>
    Date.parse(discoveredAt ?? metadata.creationTimestamp);
  return at(a) - at(b) || byAge(a, b);
}

function groups<T>(items: readonly T[], keyOf: (item: T) => string): T[][] {
  const byKey = new Map<string, T[]>();
  for (const item of items) {
    const group = byKey.get(keyOf(item)) ?? [];
    group.push(item);
    byKey.set(keyOf(item), group);
  }
  return [...byKey.values()];
}
