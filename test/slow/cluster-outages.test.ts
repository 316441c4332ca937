import { beforeAll, expect, test } from "@jest/globals";
import { TrafficTarget } from "@slipway/resources";
import { connect } from "nats";
import { describeWithSandbox, eventually, type Namespace, succeeded } from "../support/index.ts";
import { pooledSandbox } from "../support/pool.ts";
import { createTarget, deployApp, enabledIn, expectReady, joinCluster } from "../support/traffic-targets.ts";

describeWithSandbox("TrafficTargets through Slipway's own outages", () => {
  const sandbox = pooledSandbox("gateway", "traffic");
  let cluster: Awaited<ReturnType<typeof joinCluster>>;
  let ns: Namespace;

  const weigh = (name: string, weight: number) =>
    ns.patch(TrafficTarget, name, { spec: { clusters: [{ name: "east", weight }] } });

  beforeAll(async () => {
    [ns, cluster] = await Promise.all([sandbox.namespace(), joinCluster(sandbox, "east", sandbox)]);
    await deployApp(ns, { a: 2, b: 2 });
    await createTarget(ns, "a", { east: 100 });
    await createTarget(ns, "b", { east: 0 });
    await Promise.all([expectReady(ns, "a", [50]), expectReady(ns, "b", [0])]);
  });

  test("restarting traffic, the gateway and NATS writes nothing to a settled app", async () => {
    // By time, since a write can be read back before it is in the audit log.
    const settledAt = Date.now();
    for (const name of ["traffic", "gateway", "nats"]) {
      await sandbox.kill(name);
      await sandbox.start(name);
      await eventually(async () =>
        expect(await succeeded(ns.slipway("traffic", "get", "web"))).toContain("2/2"),
      );
    }
    expect(ns.writes().filter(({ requestReceivedTimestamp: at }) => Date.parse(at) > settledAt)).toEqual([]);
  });

  test("nothing moves while the bus is stale, and all of it afterwards", async () => {
    await sandbox.kill("nats");
    await eventually(async () =>
      expect(await sandbox.metrics("traffic")).toContain('slipway_cache_fresh{kind="TrafficTarget"} 0'),
    );
    await succeeded(ns.slipway("traffic", "set", "web", "a=0", "b=100"));
    // The cluster's own kinds turn stale at their own time.
    await eventually(async () =>
      expect(await succeeded(ns.slipway("traffic", "get", "web"))).toMatch(/b +100 +100% +\?/),
    );
    expect(await enabledIn(ns)).toEqual({ a: 2 });

    await sandbox.start("nats");
    await Promise.all([expectReady(ns, "b", [50]), expectReady(ns, "a", [0])]);
    expect(await enabledIn(ns)).toEqual({ b: 2 });
  });

  test("a change made while traffic is down is carried out when it returns", async () => {
    await sandbox.kill("traffic");
    await Promise.all([weigh("a", 100), weigh("b", 0)]);
    await sandbox.start("traffic");
    await Promise.all([expectReady(ns, "a", [50]), expectReady(ns, "b", [0])]);
    expect(await enabledIn(ns)).toEqual({ a: 2 });
  });

  test("a Cluster deleted while the gateway is down is purged when it returns", async () => {
    const nats = await connect({ servers: sandbox.env.NATS_URL });
    const streams = async () =>
      (await (await nats.jetstreamManager()).streams.names().next()).filter((name) =>
        name.startsWith("slipway:east:"),
      );
    try {
      await sandbox.kill("gateway");
      await cluster.leave();
      expect(await streams()).toHaveLength(3);
      await sandbox.start("gateway");
      await eventually(async () => expect(await streams()).toEqual([]));
    } finally {
      await nats.close();
    }
  });
});
