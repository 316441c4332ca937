// Stand-ins play Kargo, as the shard `kargo`. test/peers/kargo-moves.test.ts has these cases with Kargo itself.
import { expect, test } from "@jest/globals";
import { FROZEN_ANNOTATION, KARGO, Promotion, Stage } from "@slipway/resources";
import { withMoveHolds } from "../../packages/cli/src/migration/hand-back.ts";
import { abortRunning, followRemedy, IDLE, redeploy } from "../support/hand-back.ts";
import { createProject, describeWithSandbox, eventually, shared, succeeded } from "../support/index.ts";
import { kargoWouldPromote, kargoWouldRecord } from "../support/kargo-order.ts";
import { standInForKargoWebhooks } from "../support/kargo-webhooks.ts";
import { autoPromoteTo, blockingServer, createFreight, createStage, running } from "../support/stages.ts";

async function createMovedStage(ns, name, spec) {
  await createStage(ns, name, { direct: true }, { shard: "slipway", ...spec });
  await ns.patch(Stage, name, { metadata: { annotations: { "slipway/migrated-from": "kargo" } } });
}

async function behindWebhooks(ns, work, beforeUpdate?) {
  const webhooks = await standInForKargoWebhooks(shared, { only: ns.name, beforeUpdate });
  try {
    const [{ metadata }] = await ns.list(Promotion);
    const patch = JSON.stringify({ metadata: { labels: { [KARGO.shard]: "probe" } } });
    const relabel = [
      "patch",
      "promotion",
      metadata.name,
      "--type=merge",
      "-p",
      patch,
      "--dry-run=server",
      "-ojson",
    ];
    // The API server takes a moment to call a new webhook. Once it does, no other shard can be given.
    await eventually(async () => expect(await ns.kubectl(relabel).catch(() => "")).not.toContain("probe"));
    await work();
  } finally {
    await webhooks.close();
  }
}

describeWithSandbox("slipway migrate --back", () => {
  test.concurrent("at no moment would Kargo repeat an aborted Promotion", async () => {
    const [ns, server] = await Promise.all([createProject(shared), blockingServer()]);
    await createMovedStage(
      ns,
      "prod",
      running({ uses: "http", config: { url: server.url, timeout: "60s" } }),
    );
    await autoPromoteTo(ns, "prod");
    const freight = await createFreight(ns, "1");
    await abortRunning(ns, "prod");

    const repeats = [];
    const look = async (stage) =>
      void repeats.push(kargoWouldPromote(stage, await ns.list(Promotion), freight));
    await behindWebhooks(ns, () => succeeded(ns.slipway("migrate", "stage/prod", "--back")), look);
    const stage = await ns.get(Stage, "prod");
    await look(stage);
    expect(repeats).toEqual([false, false]);
    expect([stage.spec.shard, stage.status.autoPromotionHolds]).toEqual(["kargo", undefined]);
  });

  test.concurrent.each(["test", "prod"])("Kargo would carry on in %s after `redeploy-2`", async (name) => {
    const ns = await createProject(shared);
    await createMovedStage(ns, name, IDLE);
    await redeploy(ns, name, await createFreight(ns, "1"), await createFreight(ns, "2"));
    await behindWebhooks(ns, async () => {
      if (name === "prod") await followRemedy(ns, name);
      await succeeded(ns.slipway("migrate", `stage/${name}`, "--back"));
    });
    expect(kargoWouldRecord(await ns.get(Stage, name), await ns.list(Promotion), "next")).toEqual(["next"]);
  });

  test.concurrent("a move that was cut short is finished by the next run, and not by a dry one", async () => {
    const ns = await createProject(shared);
    await createMovedStage(ns, "test", IDLE);
    await redeploy(ns, "test", await createFreight(ns, "1"), await createFreight(ns, "2"));
    const moved = await ns.patch(Stage, "test", {
      metadata: { annotations: { "slipway/migrated-from": null } },
      spec: { shard: "kargo" },
    });
    await ns.patch(Stage, "test", { status: withMoveHolds({ autoPromotionEnabled: true }, moved) }, "status");
    async function afterRunning(...flags) {
      await succeeded(ns.slipway("migrate", "stage/test", "--back", ...flags));
      const { status } = await ns.get(Stage, "test");
      const shards = (await ns.list(Promotion)).map(({ metadata }) => metadata.labels[KARGO.shard]);
      return { shards, held: Object.keys(status.autoPromotionHolds ?? {}) };
    }

    expect(await afterRunning("--dry-run")).toEqual({
      shards: ["slipway", "slipway"],
      held: ["Warehouse/app"],
    });
    expect(await afterRunning()).toEqual({ shards: ["kargo", "kargo"], held: [] });
  });

  test.concurrent("a freeze is not lost without --force", async () => {
    const ns = await createProject(shared);
    await createMovedStage(ns, "prod", IDLE);
    await ns.patch(Stage, "prod", { metadata: { annotations: { [FROZEN_ANNOTATION]: "sale" } } });
    expect(await ns.slipway("migrate", "stage/prod", "--back")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`only Slipway heeds ${FROZEN_ANNOTATION}`),
    });
    expect((await ns.get(Stage, "prod")).spec.shard).toBe("slipway");
  });
});
