// What a job needs to release to one Stage. test/slow/stage-commands.test.ts has the other commands.
import { expect, test } from "@jest/globals";
import { ProjectConfig, Stage } from "@slipway/resources";
import { createProject, describeWithSandbox, shared, succeeded } from "../support/index.ts";
import {
  blockingServer,
  createFreight,
  createStage,
  promote,
  promotionsTo,
  verifiedBy,
} from "../support/stages.ts";

describeWithSandbox("a job that may promote to staging alone", () => {
  test.concurrent(
    "waits for its Promotion, and for a verification that fails and is rolled back",
    async () => {
      const [ns, judge] = await Promise.all([createProject(shared), blockingServer()]);
      const verification = await verifiedBy(ns, judge.url);
      const [good] = await Promise.all([
        createFreight(ns, "1"),
        createFreight(ns, "2"),
        createStage(ns, "staging", { direct: true }, verification),
        createStage(ns, "prod"),
        ns.create(ProjectConfig, {
          metadata: { name: ns.name },
          spec: { promotionPolicies: [{ stageSelector: { name: "staging" }, autoRollback: {} }] },
        }),
        ns.kubectl(["create", "serviceaccount", "ci"]),
      ]);
      await succeeded(ns.slipway("stage", "grant", "staging", "--to-service-account", "ci"));
      await promote(ns, "first", "staging", good);
      await judge.answer(true);
      const token = (await ns.kubectl(["create", "token", "ci"])).trim();
      const asJob = (...args) => ns.slipway(...args, "--token", token);

      const verified = asJob("stage", "promote", "staging", "--tag", "2", "--wait-verified");
      await judge.answer(false);
      await judge.answer(true);
      expect(await verified).toMatchObject({
        code: 2,
        stderr: expect.stringContaining("the verification ended Failed"),
      });
      await ns.expectToReach(Stage, "staging", { status: { lastPromotion: { freight: { name: good } } } });

      const [promoted, elsewhere, mistyped] = await Promise.all([
        asJob("stage", "promote", "staging", "--tag", "1", "--wait"),
        asJob("stage", "promote", "prod", "--wait"),
        asJob("promote", "staging"),
      ]);
      expect(promoted).toMatchObject({ code: 0, stderr: expect.stringContaining("not verified yet") });
      expect(elsewhere).toMatchObject({ code: 1, stderr: expect.stringContaining("promote") });
      expect(mistyped.stderr).toBe(
        'error: "staging" is a Stage, and promote is for Rollouts. Run: slipway stage promote staging\n',
      );
      expect(await promotionsTo(ns, "prod")).toEqual([]);
      await judge.answer(true);
    },
  );
});
