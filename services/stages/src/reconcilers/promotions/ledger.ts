// What a Promotion must remember when it starts over. It is in `status.state`, the only free field of Kargo's CRD.
import type { PromotionStatus } from "@slipway/resources";
import { z } from "zod";

export const LEDGER = "slipway/ledger";

const ledger = z.object({
  restarts: z.int().optional(),
  /** By alias, for steps that run once: a digest of the config with which each succeeded. */
  succeeded: z.record(z.string(), z.string()).optional(),
});
type Ledger = z.infer<typeof ledger>;

export function ledgerOf({ state }: PromotionStatus): Ledger {
  return ledger.safeParse(state?.[LEDGER]).data ?? {};
}

export function restartsOf(status: PromotionStatus): number {
  return ledgerOf(status).restarts ?? 0;
}

export function withLedger(status: PromotionStatus, change: Ledger): PromotionStatus {
  return { ...status, state: { ...status.state, [LEDGER]: { ...ledgerOf(status), ...change } } };
}
