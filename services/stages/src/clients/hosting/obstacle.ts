import { HostRejection } from "./errors.ts";

/** Why a pull request is not merged. */
export interface Obstacle {
  /**
   * - `busy`: the host is still at work, or a branch moved during the call. It passes by itself.
   * - `blocked`: the pull request is not ready, for want of a review or a check, or as a draft or with conflicts.
   * - `permanent`: it would be refused however ready it was, as for a merge method or a right.
   */
  readonly kind: "busy" | "blocked" | "permanent";
  readonly reason: string;
  /** Set if the host says the same while it is busy, so that only time tells the two apart. */
  readonly mayBeLag?: boolean;
}

export const CHECKING: Obstacle = { kind: "busy", reason: "the host is checking it" };
export const DRAFT: Obstacle = { kind: "blocked", reason: "it is a draft" };
export const CONFLICTS: Obstacle = { kind: "blocked", reason: "it has conflicts" };

/** Hosts use one status for many causes, so often only the explanation tells them apart. */
export interface RefusalRule extends Omit<Obstacle, "reason"> {
  readonly statuses: readonly number[];
  readonly explanation?: RegExp;
}

/** The first rule that fits a refused merge decides. One that fits none is permanent, so that it cannot be waited on for ever. */
export async function refusalOf(
  merging: Promise<unknown>,
  rules: readonly RefusalRule[],
): Promise<Obstacle | undefined> {
  try {
    await merging;
    return undefined;
  } catch (error) {
    if (!(error instanceof HostRejection)) throw error;
    const { kind = "permanent", mayBeLag = false } =
      rules.find(
        ({ statuses, explanation }) =>
          statuses.includes(error.status) && (explanation?.test(error.explanation) ?? true),
      ) ?? {};
    return { kind, mayBeLag, reason: error.message };
  }
}
