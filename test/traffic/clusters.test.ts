import { ResourceEvent } from "@slipway/api/gateway";
import { stateSubject, streamOf } from "@slipway/bus";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { Cluster, Secret, SHIPPER_NAMESPACE, TrafficTarget } from "@slipway/resources";
import { connect, type NatsConnection } from "nats";
import { describeWithSandbox, eventually, Namespace, shared, succeeded } from "../support/index.ts";
import { pooledSandbox } from "../support/pool.ts";
import { tcpProxy } from "../support/tcp-proxy.ts";
import {
  createTarget,
  deployApp,
  enabledIn,
  expectReady,
  joinCluster,
  notReadyStatus,
} from "../support/traffic-targets.ts";

const [NEAR, FAR] = ["near", "far.example"];

describeWithSandbox("an app in two clusters", () => {
  const remote = pooledSandbox();
  let near: Awaited<ReturnType<typeof joinCluster>>;
  let far: typeof near;
  let here: Namespace;
  let there: Namespace;
  let nats: NatsConnection;

  const set = (...weights: string[]) => succeeded(here.slipway("traffic", "set", "web", ...weights));
  const streams = async () => (await nats.jetstreamManager()).streams;
  const farStreams = async () =>
    (await (await streams()).names().next()).filter((name) => name.startsWith("slipway:far_example:"));

  /** Waits until only the far cluster is out of action, for this cause. */
  const expectFarDown = (cause: string | RegExp) =>
    here.expectToReach(TrafficTarget, "a", {
      status: {
        conditions: [
          { status: "True" },
          { status: "False", reason: "ClustersNotReady", message: expect.not.stringContaining(`${NEAR}:`) },
        ],
        clusters: [
          notReadyStatus(FAR, cause),
          { name: NEAR, conditions: [{ status: "True" }, { status: "True" }] },
        ],
      },
    });

  async function expectBothToServe(release: string) {
    await expectReady(here, release, [50, 50]);
    await expectReady(here, release === "a" ? "b" : "a", [0, 0]);
    expect([await enabledIn(here), await enabledIn(there)]).toEqual([{ [release]: 2 }, { [release]: 3 }]);
  }

  beforeAll(async () => {
    here = await shared.namespace();
    await remote.kubectl(["create", "namespace", here.name]);
    there = new Namespace(remote, here.name);
    nats = await connect({ servers: shared.env.NATS_URL });
    [near, far] = await Promise.all([joinCluster(shared, NEAR, shared), joinCluster(shared, FAR, remote)]);
    await Promise.all([deployApp(here, { a: 2, b: 2 }), deployApp(there, { a: 3, b: 3 })]);
    await createTarget(here, "a", { [NEAR]: 100, [FAR]: 100 });
    await createTarget(here, "b", { [NEAR]: 0, [FAR]: 0 });
  });
  afterAll(() => Promise.all([nats.close(), near.leave(), far.leave()]));

  test("shifts in both together", async () => {
    await expectBothToServe("a");
    await set("a=0", "b=100");
    await expectBothToServe("b");
  });

  test("only the name and version of a Cluster's Secret travel, and no Secret elsewhere can be read", async () => {
    const subject = stateSubject({ kind: Secret }, { namespace: SHIPPER_NAMESPACE, name: FAR });
    const { data } = await eventually(async () =>
      (await streams()).getMessage(streamOf({ kind: Secret }), { last_by_subj: subject }),
    );
    const { namespace, name, uid, resourceVersion, creationTimestamp } = (await far.secrets.get(Secret, FAR))!
      .metadata;
    expect(JSON.parse(ResourceEvent.decode(data).json)).toEqual({
      apiVersion: "v1",
      kind: "Secret",
      metadata: { namespace, name, uid, resourceVersion, creationTimestamp },
    });

    for (const service of ["gateway", "traffic"]) {
      const account = `--as=system:serviceaccount:slipway-system:slipway-${service}`;
      await expect(here.kubectl(["get", "secret", "any", account])).rejects.toThrow("Forbidden");
      expect(shared.log(service)).not.toContain(far.token);
    }
  });

  test("a dead cluster shows in its own status only, holds up no other, and catches up by itself", async () => {
    await remote.kill("kube-apiserver");
    await set("a=100", "b=0");
    await expectFarDown(/cannot be read: .*ECONNREFUSED/);
    await eventually(async () => expect(await enabledIn(here)).toEqual({ a: 2 }));
    await eventually(async () =>
      expect(await here.slipway("traffic", "get", "web")).toMatchObject({
        stdout: expect.stringMatching(/far.example +a +100 +100% +\? .*near +a +100 +100% +100%/s),
        stderr: expect.stringContaining("ECONNREFUSED"),
      }),
    );

    await remote.start("kube-apiserver");
    await expectBothToServe("a");
  });

  test("a bad Secret is named and moves nothing, until it is mended", async () => {
    await far.secrets.patch(Secret, FAR, { data: { token: null } });
    await expectFarDown(`Secret "shipper-system/${FAR}" needs the key "token"`);
    await set("a=0", "b=100");
    await far.secrets.patch(Secret, FAR, { stringData: { token: "revoked" } });
    await expectFarDown("cannot be read: Unauthorized");
    expect(await enabledIn(there)).toEqual({ a: 3 });

    await far.secrets.patch(Secret, FAR, { stringData: { token: far.token } });
    await expectBothToServe("b");
  });

  test("a new address is used, and a frozen connection holds up no other cluster", async () => {
    const proxy = await tcpProxy(Number(new URL(far.apiMaster).port));
    try {
      proxy.freeze();
      await far.secrets.patch(Cluster, FAR, { spec: { apiMaster: `https://127.0.0.1:${proxy.port}` } });
      await expectFarDown("no answer within");
      await set("a=100", "b=0");
      await eventually(async () => expect(await enabledIn(here)).toEqual({ a: 2 }));
      expect(await enabledIn(there)).toEqual({ b: 3 });
      await far.secrets.patch(Cluster, FAR, { spec: { apiMaster: far.apiMaster } });
      await expectBothToServe("a");
    } finally {
      proxy.close();
    }
  });

  test("deleting the Secret or the Cluster drops the cluster, and purges it from the bus", async () => {
    const { data } = (await far.secrets.get(Secret, FAR))!;
    for (const kind of [Secret, Cluster]) {
      await expectBothToServe("a");
      expect(await farStreams()).toHaveLength(3);
      await far.secrets.delete(kind, FAR);
      await expectFarDown(`cluster "${FAR}" unknown; please check if cluster exists in management cluster`);
      await eventually(async () => expect(await farStreams()).toEqual([]));
      if (kind === Secret) await far.secrets.create(Secret, { metadata: { name: FAR }, data });
    }
    expect(await enabledIn(there)).toEqual({ a: 3 });
  });
});
