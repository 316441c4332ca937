import { isDeleting, KARGO, type Promotion } from "@slipway/resources";
import { z } from "zod";
import { retype } from "../../expressions/retype.ts";
import { isFinished } from "./phase.ts";

const request = z.union([
  z.literal("terminate").transform(() => ({ actor: undefined })),
  z.object({ action: z.literal("terminate"), actor: z.string().optional() }),
]);

export function abortRequestOf({ metadata }: Promotion): { readonly actor?: string | undefined } | undefined {
  return request.safeParse(retype(metadata.annotations?.[KARGO.abort] ?? "")).data;
}

export function mustStop(promotion: Promotion | undefined): boolean {
  return (
    !promotion || isDeleting(promotion) || isFinished(promotion) || abortRequestOf(promotion) !== undefined
  );
}
