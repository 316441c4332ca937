import type { Artifact, Stage } from "@slipway/api/stages";

export function titleOf({ alias, name }: { readonly alias: string; readonly name: string }): string {
  return alias || name.slice(0, 7);
}

/** Such as "checkout:1.4.0". Commit ids and digests are cut short. */
export function versionsOf(artifacts: readonly Artifact[]): string {
  return artifacts
    .map(
      ({ repository, version }) =>
        `${repository.split("/").at(-1)}:${version.replace(/^(?:sha256:)?([\da-f]{7})[\da-f]{33,}$/, "$1")}`,
    )
    .join(", ");
}

/** A Stage's state, in one word. */
export function stateOf({
  currentPromotion,
  lastPromotion,
  health,
  verification,
  readiness,
  controlFlow,
}: Stage): string {
  if (currentPromotion) return "Promoting";
  if (readiness?.ready) return controlFlow ? "Ready" : "Verified";
  if (lastPromotion === undefined)
    return readiness?.reason === "NoFreight"
      ? "Empty"
      : readiness?.reason === "Pending"
        ? "Pending"
        : "Error";
  if (lastPromotion.phase !== "Succeeded") return lastPromotion.phase;
  if (health !== "Healthy") return health || "Unknown";
  return verification === undefined || ["Pending", "Running"].includes(verification.phase)
    ? "Verifying"
    : verification.phase === "Successful"
      ? "Error"
      : verification.phase;
}
