// Promoting older Freight by hand holds auto-promotion, which would otherwise undo it at once.
import { type Hold, KARGO, type Promotion, type Stage } from "@slipway/resources";
import { originKey } from "../../model/freight-identity.ts";

/** By origin. */
type Holds = Readonly<Record<string, Hold>> | undefined;

/** The holds once these Promotions, oldest first, have each had their say. */
export function holdsAfter(holds: Holds, promotions: readonly Promotion[]): Holds {
  const byOrigin = new Map(Object.entries(holds ?? {}));
  for (const { metadata, spec, status } of promotions) {
    if (status?.phase === "Aborted") continue;
    const { name: promotionName, creationTimestamp: createdAt, annotations = {} } = metadata;
    const held = annotations[KARGO.autoPromotionHold];
    byOrigin.delete(annotations[KARGO.autoPromotionResume] ?? "");
    if (!held) continue;
    byOrigin.set(held, {
      freightName: spec.freight || (status?.freight?.name ?? ""),
      origin: { kind: "Warehouse", name: held.slice(held.indexOf("/") + 1) },
      promotionName,
      actor: annotations[KARGO.createActor],
      createdAt,
    });
  }
  return orNone([...byOrigin]);
}

export function holdsStillRequested(holds: Holds, { spec }: Stage): Holds {
  const requested = spec.requestedFreight.map(({ origin }) => originKey(origin));
  return orNone(Object.entries(holds ?? {}).filter(([origin]) => requested.includes(origin)));
}

function orNone(entries: readonly [string, Hold][]): Holds {
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
