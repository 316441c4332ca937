// A stand-in for how Kargo's controller reads a Stage's Promotions. It sees only those with the Stage's shard label,
// and takes their order from their names. test/peers/kargo-moves.test.ts compares it with Kargo.
import { KARGO } from "@slipway/resources";
import { ulid } from "../../services/stages/src/reconcilers/promotions/names.ts";

function seenFor(stage, promotions) {
  return promotions.filter(
    ({ metadata, spec }) =>
      spec.stage === stage.metadata.name && metadata.labels?.[KARGO.shard] === stage.spec.shard,
  );
}

/** Whether Kargo would now make a Promotion of the newest Freight from the Warehouse `app`. */
export function kargoWouldPromote(stage, promotions, freight: string) {
  const { autoPromotionHolds, freightHistory } = stage.status;
  if (autoPromotionHolds?.["Warehouse/app"] || freightHistory?.[0].items["Warehouse/app"].name === freight)
    return false;
  return seenFor(stage, promotions)
    .filter(({ spec }) => spec.freight === freight)
    .every(({ status }) => status.phase === "Succeeded");
}

/** What Kargo would add to the Stage's history, oldest first, after its next Promotion of this Freight. */
export function kargoWouldRecord(stage, promotions, freight: string): string[] {
  const next = `${stage.metadata.name}.${ulid(Date.now() + 1)}.${freight.slice(0, 7)}`;
  const succeeded = seenFor(stage, promotions).filter(({ status }) => status.phase === "Succeeded");
  const byName = new Map([
    [next, freight],
    ...succeeded.map(({ metadata, spec }) => [metadata.name, spec.freight]),
  ]);
  return [...byName.keys()]
    .filter((name) => name > (stage.status.lastPromotion?.name ?? ""))
    .toSorted((a, b) => (a < b ? -1 : 1))
    .map((name) => byName.get(name));
}
