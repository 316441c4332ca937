// Tells whether a Rollout is still on the release that `status` began to wait for. A watch can skip any state.
import type { Release, Rollout } from "@slipway/api/analysis";

export type Tracked = { readonly awaited: Release | undefined } | { readonly loss: string };

export function track(
  awaited: Release | undefined,
  { release, phase }: Pick<Rollout, "release" | "phase">,
): Tracked {
  if (awaited === undefined || release === undefined) return { awaited: awaited ?? release };
  if (release.uid !== awaited.uid) return { loss: "it was deleted and created again" };
  // Only the controller can tell a new template from another spelling of the same one.
  if (release.revision === 0 && phase !== "Healthy") return { awaited };

  const isReplaced =
    awaited.revision > 0 && release.revision > 0
      ? release.revision !== awaited.revision
      : awaited.templateHash !== "" && release.templateHash !== awaited.templateHash;
  if (isReplaced) {
    const by = release.revision > 0 ? `revision ${release.revision}` : "another pod template";
    return { loss: `it was undone or replaced by ${by}` };
  }

  const hasBegunAgain =
    awaited.startedAt !== "" && release.startedAt !== "" && release.startedAt !== awaited.startedAt;
  if (hasBegunAgain && release.stepsHash === awaited.stepsHash)
    return { loss: "it was aborted, and then started again" };
  return { awaited: release };
}
