import { expect, test } from "@jest/globals";
import { Deployment, TrafficTarget } from "@slipway/resources";
import { describeWithSandbox, eventually } from "../support/index.ts";
import { pooledSandbox } from "../support/pool.ts";
import { createTarget, deployApp, enabledIn, expectReady, joinCluster } from "../support/traffic-targets.ts";
import { createController, grantStatus } from "../support/replaced-tool.ts";

describeWithSandbox("beside Shipper", () => {
  const sandbox = pooledSandbox("gateway", "traffic");

  test("unlabelled TrafficTargets are left alone while it is installed, and taken over when it goes", async () => {
    const [ns, { secrets: shipperSystem }] = await Promise.all([
      sandbox.namespace(),
      joinCluster(sandbox, "west", sandbox),
    ]);
    await grantStatus(shipperSystem, "shipper", TrafficTarget);
    await createController(shipperSystem, "shipper");
    await deployApp(ns, { a: 1, b: 1 });
    await eventually(() =>
      expect(sandbox.log("traffic")).toContain("Shipper is installed (Deployment shipper-system/shipper)"),
    );

    await createTarget(ns, "a", { west: 1 });
    await createTarget(ns, "b", { west: 1 });
    await ns.patch(TrafficTarget, "b", { metadata: { labels: { "slipway/instance-id": "slipway" } } });
    await expectReady(ns, "b", [1]);
    expect(await enabledIn(ns)).toEqual({ b: 1 });

    await shipperSystem.delete(Deployment, "shipper");
    await expectReady(ns, "a", [1]);
  });
});
