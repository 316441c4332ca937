import { keyOf, namespaceOf, type Promotion, type PromotionStatus } from "@slipway/resources";
import { Secrets } from "../../expressions/secrets.ts";
import type { ApplicationTarget } from "../../steps/argocd/targets.ts";
import type { Workspace } from "../../steps/workspace/workspace.ts";
import type { BorrowedClones } from "./borrowed-clones.ts";
import type { Usage } from "./disk-quota.ts";

/** How far a Promotion has come. It is ahead of the stored status, and nothing in it is masked. */
export interface Progress {
  readonly status: PromotionStatus;
  /** Absent before the first step. */
  readonly workspace?: Workspace | undefined;
  /** The clones in that workspace. */
  readonly clones?: BorrowedClones | undefined;
  /** A program was killed while it wrote to the workspace. */
  readonly isDamaged?: boolean;
}

/**
 * What this replica holds in memory for a running Promotion. It outlasts a failed write and a lost Lease, so that neither
 * repeats a step. Losing it costs at most a start from the first step.
 */
export class Session {
  readonly uid: string;
  readonly project: string;
  readonly stageKey: string;
  /** Aborts when this replica stops owning the Promotion. */
  term: AbortSignal;
  readonly secrets = new Secrets();
  progress: Progress | undefined;
  /** By alias, of the config with which a step that runs once was last attempted. */
  readonly digests = new Map<string, { readonly plain: string; readonly storable: string }>();
  readonly usage: Usage = { bytes: 0, unexplained: 0 };
  /** Every write wakes the Promotion, and must not cut a poll interval or a back-off short. */
  dueAt = 0;
  /** Something that the step waits for has changed since it last began. */
  applicationChanged = false;
  applications: readonly ApplicationTarget[] = [];
  interrupt: ((reason: Error) => void) | undefined;

  constructor(promotion: Promotion, term: AbortSignal) {
    this.uid = promotion.metadata.uid;
    this.project = namespaceOf(promotion);
    this.stageKey = stageKeyOf(promotion);
    this.term = term;
  }
}

export function stageKeyOf({ metadata, spec }: Promotion): string {
  return keyOf({ namespace: metadata.namespace, name: spec.stage });
}
