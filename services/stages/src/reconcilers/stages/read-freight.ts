// A Project can have thousands of Freight, of which a Stage's pass needs a few. The cache says which they are, and they
// are then read by name, so that confirming a plan never lists them all.
import { evenIfSetAside, type Reader } from "@slipway/cluster";
import {
  Freight,
  type FreightRequest,
  isDeleting,
  keyOf,
  namespaceOf,
  Stage,
  Warehouse,
} from "@slipway/resources";
import type { StagesContext } from "../../context.ts";
import { byCurrentStage } from "../freight/observe.ts";
import { isFinished } from "../promotions/phase.ts";
import { availableFrom, entryFor } from "./availability.ts";
import { currentFreight, isControlFlow, type Observed } from "./observed.ts";
import { freightOf, withPromotionRecorded } from "./queue.ts";
import { rollbackTargets } from "./rollback.ts";

export type Caches = Pick<StagesContext, "cluster" | "freightOrder">;

type Seen = Pick<Observed, "stage" | "promotions" | "autoPromotion" | "autoRollback">;

/** The Freight from which a Stage's plan is the same as from all of the Project's. */
export async function readFreight(seen: Seen, reader: Reader, caches: Caches): Promise<Freight[]> {
  const { stage, promotions, autoPromotion, autoRollback } = seen;
  const namespace = namespaceOf(stage);
  if (isDeleting(stage)) return reader.list(Freight, { namespace });
  // Its only use of Freight is to patch it, and a patch has a precondition.
  if (isControlFlow(stage))
    return [...new Set([...markedAsIn(stage.metadata.name, stage, caches), ...notPassedOn(stage, caches)])];

  const status = withPromotionRecorded(stage.status ?? {}, promotions);
  const queued = promotions.filter((each) => !isFinished(each)).flatMap((each) => freightOf(each) ?? []);
  const tried = status.lastPromotion?.freight?.name ?? [];
  const named = [
    ...currentFreight(stage.status),
    ...currentFreight(status),
    ...(autoRollback ? rollbackTargets(status) : []),
    ...(autoPromotion ? queued.concat(tried, await latestAtSources(stage, reader)) : []),
  ];
  const wanted = (): string[] => {
    const requests = autoPromotion ? stage.spec.requestedFreight : [];
    const found = requests.flatMap((request) => contenders(stage, request, caches, Date.now()));
    return [
      ...named,
      ...[...markedAsIn(stage.metadata.name, stage, caches), ...found].map(({ metadata }) => metadata.name),
    ];
  };

  // A live read corrects the cache, which may then have another contender.
  const read = new Map<string, Freight | undefined>();
  for (let unread = wanted(); unread.length > 0; unread = wanted().filter((name) => !read.has(name))) {
    const reads = [...new Set(unread)].map(async (name) =>
      read.set(name, await reader.get(Freight, { namespace, name })),
    );
    await Promise.all(reads);
  }
  return [...read.values()].filter((freight) => freight !== undefined);
}

/** By the cache, what auto-promotion could choose for this request, now or when a soak ends. */
export function contenders(
  stage: Stage,
  { origin, sources }: FreightRequest,
  caches: Caches,
  now: number,
): Freight[] {
  if (sources.autoPromotionOptions?.selectionPolicy === "MatchUpstream")
    return markedAsIn(sources.stages?.[0] ?? "", stage, caches);

  const found: Freight[] = [];
  for (const freight of caches.freightOrder.newestFirst(namespaceOf(stage), origin)) {
    const from = isDeleting(freight) ? Infinity : availableFrom(freight, stage, now);
    if (from < Infinity) found.push(freight);
    if (from <= now) break;
  }
  return found;
}

/** What each source has had last. If the cache is behind, this is the newer Freight that it lacks. */
async function latestAtSources(stage: Stage, reader: Reader): Promise<string[]> {
  const namespace = namespaceOf(stage);
  const lastMadeBy = async (name: string): Promise<string[]> => {
    const id = (await evenIfSetAside(reader.get(Warehouse, { namespace, name })))?.status?.lastFreightID;
    return id ? [id] : [];
  };
  const heldBy = async (name: string): Promise<string[]> =>
    currentFreight((await evenIfSetAside(reader.get(Stage, { namespace, name })))?.status);
  const reads = stage.spec.requestedFreight.flatMap(({ origin, sources: { direct, stages = [] } }) =>
    direct ? [lastMadeBy(origin.name)] : stages.map(heldBy),
  );
  return (await Promise.all(reads)).flat();
}

function markedAsIn(name: string, { metadata: { namespace } }: Stage, { cluster }: Caches): Freight[] {
  return cluster.peek(Freight, { where: { index: byCurrentStage, values: [keyOf({ namespace, name })] } });
}

function notPassedOn(stage: Stage, { freightOrder }: Caches): Freight[] {
  const now = Date.now();
  return stage.spec.requestedFreight.flatMap(({ origin }) =>
    freightOrder
      .newestFirst(namespaceOf(stage), origin)
      .filter(
        (each) =>
          !entryFor(each.status?.verifiedIn, stage.metadata.name) &&
          availableFrom(each, stage, now) < Infinity,
      ),
  );
}
