import { headOf } from "@slipway/http";
import type { FreightReference, StageStatus } from "@slipway/resources";

/** The API server stores about 1.5 MiB, and the Stage's spec needs its share. */
const MAX_STATUS_BYTES = 512 * 1024;
const MAX_MESSAGE_LENGTH = 2048;
const MAX_ISSUES = 50;

/** A status that cannot be stored would stop the Stage for good. So texts are cut, and then what only informs is left out. */
export function storable(status: StageStatus): StageStatus {
  let fitted = withShortTexts(status);
  for (const shrink of [withoutCopies, withoutEarlierContents])
    if (isTooLarge(fitted)) fitted = shrink(fitted);
  return fitted;
}

function isTooLarge(status: StageStatus): boolean {
  return Buffer.byteLength(JSON.stringify(status)) > MAX_STATUS_BYTES;
}

function withShortTexts(status: StageStatus): StageStatus {
  const { health, freightHistory } = status;
  return {
    ...status,
    health: health && { ...health, issues: health.issues?.slice(0, MAX_ISSUES).map(short) },
    freightHistory: freightHistory?.map((collection) => ({
      ...collection,
      ...(collection.verificationHistory && {
        verificationHistory: collection.verificationHistory.map((each) =>
          each.message ? { ...each, message: short(each.message) } : each,
        ),
      }),
    })),
  };
}

/** The Promotions themselves still have these. */
function withoutCopies(status: StageStatus): StageStatus {
  const { currentPromotion: current, lastPromotion: last, health } = status;
  return {
    ...status,
    health: health && { ...health, output: undefined },
    currentPromotion: current && { ...current, freight: current.freight && bare(current.freight) },
    lastPromotion: last && {
      ...last,
      freight: last.freight && bare(last.freight),
      status: last.status && {
        ...last.status,
        freight: last.status.freight && bare(last.status.freight),
        state: undefined,
        stepExecutionMetadata: undefined,
      },
    },
  };
}

/** A rollback needs only the names of earlier Freight. */
function withoutEarlierContents(status: StageStatus): StageStatus {
  const freightHistory = status.freightHistory?.map((collection, index) => {
    const items = Object.entries(collection.items ?? {}).map(
      ([origin, freight]) => [origin, bare(freight)] as const,
    );
    return index === 0 ? collection : { ...collection, items: Object.fromEntries(items) };
  });
  return { ...status, freightHistory };
}

function bare({ name, origin }: FreightReference): FreightReference {
  return { name, origin };
}

function short(text: string): string {
  return headOf(text, MAX_MESSAGE_LENGTH);
}
