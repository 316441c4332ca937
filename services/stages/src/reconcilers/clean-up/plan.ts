import { byAge, type Freight, type KubeObject, type Promotion, type Stage } from "@slipway/resources";
import { originKey } from "../../model/freight-identity.ts";
import { isFinished } from "../promotions/phase.ts";

/** All of one Project's. */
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

export type Expired = Omit<ProjectObjects, "stages">;

export const HOUR_MS = 3_600_000;

export function expired(
  { stages, promotions, freight }: ProjectObjects,
  retention: Retention,
  now: number,
): Expired {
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
