// Kargo sees only the Promotions that have its shard's label, and its webhook gives a Promotion the label of its Stage.
// So the Stage has to move first. Until its Promotions have followed, Kargo would repeat those that failed or are
// queued, and so auto-promotion is held.
import { type KubeClient, mergePatch } from "@slipway/kube";
import { KARGO, namespaceOf, Promotion, Stage, type StageStatus, timestamp } from "@slipway/resources";
import { obstacleToKargo, statusForKargo, withMoveHolds, withoutMoveHolds } from "./hand-back.ts";
import { holderOf } from "./holder.ts";
import { againOnConflict, type Steps, titleOf } from "./steps.ts";

/** Makes the Stage's status fit for Kargo's shard `to`, and returns the Stage as it then is. */
export async function prepareForKargo(stage: Stage, to: string, steps: Steps): Promise<Stage> {
  const promotions = await promotionsOf(stage, steps.client);
  const obstacle = obstacleToKargo(stage, promotions);
  if (obstacle) throw new Error(`${titleOf(stage)} is not ready for Kargo. ${obstacle}`);

  const repaired = statusForKargo(stage, promotions);
  const status = promotions.every((each) => holderOf(each) === to)
    ? repaired
    : withMoveHolds(repaired, stage);
  const change = mergePatch(stage.status, status);
  if (change === undefined) return stage;
  const what = [
    "lastPromotion" in change &&
      `its last Promotion recorded as ${status.lastPromotion?.name}, for Kargo's order`,
    "freightHistory" in change && "a verification that has no run dropped",
    "autoPromotionHolds" in change && "auto-promotion held",
  ];
  let stored = stage;
  await steps.change(`${titleOf(stage)}: ${what.filter(Boolean).join("; ")}`, async () => {
    stored = await storeStatus(stage, status, steps.client);
  });
  return stored;
}

/** Lifts the holds of `prepareForKargo`, unless the Stage has left Slipway and some Promotion has not followed. */
export function resumeAutoPromotion({ metadata }: Stage, instanceId: string, steps: Steps): Promise<void> {
  const { client } = steps;
  return againOnConflict(async () => {
    const stage = await client.get(Stage, metadata);
    const status = withoutMoveHolds(stage?.status ?? {});
    if (stage === undefined || mergePatch(stage.status, status) === undefined) return;
    const holder = holderOf(stage);
    const promotions = await promotionsOf(stage, client);
    if (holder !== instanceId && promotions.some((each) => holderOf(each) !== holder))
      return steps.note(`${titleOf(stage)}: auto-promotion stays held until this command has succeeded`);

    await steps.change(`${titleOf(stage)}: auto-promotion resumed`, async () => {
      await storeStatus(stage, status, client);
      // A change of status does not wake Kargo.
      const annotations = { [KARGO.refresh]: timestamp(Date.now()) };
      await client.patch(Stage, metadata, { metadata: { annotations } });
    });
  });
}

export async function promotionsOf(stage: Stage, client: KubeClient): Promise<Promotion[]> {
  const all = await client.list(Promotion, { namespace: namespaceOf(stage) });
  return all.filter(({ spec }) => spec.stage === stage.metadata.name);
}

function storeStatus(stage: Stage, status: StageStatus, client: KubeClient): Promise<Stage> {
  const { resourceVersion } = stage.metadata;
  const patch = { metadata: { resourceVersion }, status: mergePatch(stage.status, status) };
  return client.patch(Stage, stage.metadata, patch, { subresource: "status" });
}
