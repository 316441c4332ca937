import { keyOf, type Promotion, type PromotionStatus } from "@slipway/resources";
import { Secrets } from "../../expressions/secrets.ts";
import type { ApplicationTarget } from "../../steps/argocd/targets.ts";
import type { Workspace } from "../../steps/workspace/workspace.ts";

/** What this replica holds in memory for a running Promotion. Losing it costs at most a start from the first step. */
export class Session {
  readonly uid: string;
  readonly stageKey: string;
  /** The term of ownership in which it began. Another replica may have moved the Promotion on since. */
  readonly term: AbortSignal;
  readonly secrets = new Secrets();
  /** While a step waits: its files, and the outputs before they were masked. */
  waiting: { readonly workspace: Workspace; readonly state: PromotionStatus["state"] } | undefined;
  /** Every write wakes the Promotion, and must not cut a poll interval or a back-off short. */
  dueAt = 0;
  /** Something that the step waits for has changed since it last began. */
  applicationChanged = false;
  applications: readonly ApplicationTarget[] = [];
  interrupt: ((reason: Error) => void) | undefined;

  constructor(promotion: Promotion, term: AbortSignal) {
    this.uid = promotion.metadata.uid;
    this.stageKey = stageKeyOf(promotion);
    this.term = term;
  }
}

export function stageKeyOf({ metadata, spec }: Promotion): string {
  return keyOf({ namespace: metadata.namespace, name: spec.stage });
}
