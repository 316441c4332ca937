import { text } from "node:stream/consumers";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { collectionPath, currentVersion } from "@slipway/kube";
import {
  controllerReference,
  EndpointSlice,
  INSTANCE_ID_LABEL,
  type Kind,
  Pod,
  POD_HASH_LABEL,
  ReplicaSet,
  Rollout,
  Service,
  TRAFFIC_LABEL,
  TrafficTarget,
} from "@slipway/resources";
import { POD_LABELS_PLUGIN } from "@slipway/routers";
import {
  describeWithSandbox,
  eventually,
  type Namespace,
  shared,
  slipway,
  succeeded,
} from "../support/index.ts";
import {
  createService,
  createTarget,
  deployApp,
  enabledIn,
  expectReady,
  joinCluster,
  labelsOf,
  notReadyStatus,
  podSpec,
} from "../support/traffic-targets.ts";

// Named as one might name the cluster that Slipway runs in, whose own subjects it must leave alone.
const CLUSTER = "local";

/** The app `web`, settled with all of its requests on release a. */
async function settledApp(releases = { a: 4, b: 4 }) {
  const ns = await shared.namespace();
  await deployApp(ns, releases);
  await createTarget(ns, "a", { [CLUSTER]: 100 });
  await createTarget(ns, "b", { [CLUSTER]: 0 });
  await Promise.all([expectReady(ns, "a", [50]), expectReady(ns, "b", [0])]);
  return ns;
}

const weigh = (ns: Namespace, name: string, weight: number) =>
  ns.patch(TrafficTarget, name, { spec: { clusters: [{ name: CLUSTER, weight }] } });

/** Returns a function that gives every version of the kind's objects written since, in order. */
async function record(ns: Namespace, kind: Kind) {
  const { signal } = new AbortController();
  const resourceVersion = await currentVersion(shared.client, kind, signal);
  return async () => {
    const query = { watch: true, resourceVersion, timeoutSeconds: 2 };
    const lines = await text(
      await shared.client.stream({ path: collectionPath(kind, ns.name), query }, signal),
    );
    return lines
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line).object);
  };
}

const podWrites = (ns: Namespace) => ns.writes().filter(({ objectRef }) => objectRef.resource === "pods");

describeWithSandbox("TrafficTargets", () => {
  let cluster: Awaited<ReturnType<typeof joinCluster>>;
  beforeAll(async () => void (cluster = await joinCluster(shared, CLUSTER, shared)));
  afterAll(() => cluster.leave());

  test.concurrent(
    "a replacement pod gets traffic while the old one lingers, and no other pod is written",
    async () => {
      const ns = await shared.namespace();
      const serving = { ...labelsOf("a"), [TRAFFIC_LABEL]: "enabled" };
      await createService(ns);
      for (const name of ["a-1", "a-2", "a-3"])
        await ns.create(Pod, {
          metadata: { name, labels: serving, finalizers: ["example.com/linger"] },
          spec: podSpec,
        });
      await createTarget(ns, "a", { [CLUSTER]: 100 });
      await expectReady(ns, "a", [100]);

      await ns.delete(Pod, "a-1");
      await ns.create(Pod, { metadata: { name: "a-4", labels: labelsOf("a") }, spec: podSpec });
      await ns.expectToReach(Pod, "a-4", { metadata: { labels: serving } }, 30_000);
      await expectReady(ns, "a", [100]);
      expect((await ns.get(Pod, "a-1"))?.metadata.deletionTimestamp).toBeDefined();
      await eventually(() =>
        expect(new Set(podWrites(ns).map(({ objectRef }) => objectRef.name))).toEqual(new Set(["a-4"])),
      );
    },
  );

  test.concurrent(
    "a flip written old release first never takes the Service below its ready endpoints",
    async () => {
      const ns = await settledApp();
      const [podVersions, sliceVersions] = await Promise.all([record(ns, Pod), record(ns, EndpointSlice)]);
      const serving = new Set(
        (await ns.list(Pod, `${TRAFFIC_LABEL}=enabled`)).map(({ metadata }) => metadata.name),
      );

      await weigh(ns, "a", 0);
      await ns.expectToReach(TrafficTarget, "a", { status: { observedGeneration: 2 } });
      await weigh(ns, "b", 100);
      await Promise.all([expectReady(ns, "b", [50]), expectReady(ns, "a", [0])]);
      expect(await enabledIn(ns)).toEqual({ b: 4 });

      // A busy API server can end a replay before it has sent anything.
      const [pods, slices] = await eventually(async () => {
        const replayed = await Promise.all([podVersions(), sliceVersions()]);
        expect(replayed[0].length).toBeGreaterThanOrEqual(8);
        expect(replayed[1]).not.toEqual([]);
        return replayed;
      });
      const enabledCounts = pods.map(({ metadata: { name, labels } }) => {
        serving[labels[TRAFFIC_LABEL] === "enabled" ? "add" : "delete"](name);
        return serving.size;
      });
      expect(enabledCounts).toHaveLength(8);
      expect(Math.min(...enabledCounts)).toBe(4);
      expect(
        Math.min(
          ...slices.map(
            ({ endpoints }) => (endpoints ?? []).filter(({ conditions }) => conditions.ready).length,
          ),
        ),
      ).toBe(4);

      await eventually(async () =>
        expect(await ns.events("a")).toContainEqual(
          expect.objectContaining({
            type: "Normal",
            reason: "ClusterTrafficConditionChanged",
            message: "[Ready True] -> [Ready False InProgress]",
            source: { component: "traffic-controller" },
          }),
        ),
      );
    },
  );

  test.concurrent("a settled app causes no write, however it is woken", async () => {
    const ns = await settledApp();
    // By time, since the write that settled it can be read before it is in the audit log.
    const settledAt = Date.now();
    const [pod] = await ns.list(Pod);
    for (const [kind, name] of [
      [Pod, pod!.metadata.name],
      [Service, "web"],
      [TrafficTarget, "a"],
    ] as const) {
      await ns.patch(kind, name, { metadata: { annotations: { poked: "yes" } } });
    }
    // The status of a newcomer shows that the app has had a pass since.
    await createTarget(ns, "c", { [CLUSTER]: 0 });
    await expectReady(ns, "c", [0]);
    await eventually(() =>
      expect(
        ns
          .writes()
          .filter(({ requestReceivedTimestamp }) => Date.parse(requestReceivedTimestamp) > settledAt)
          .map(({ objectRef }) => objectRef.name),
      ).toEqual(["c"]),
    );
    expect(await ns.kubectl(["get", "shipper", "--field-selector=metadata.name=a"])).toMatch(
      /OPERATIONAL +READY +REASON +AGE\n\S*a +True +True/,
    );
  });

  test.concurrent(
    "a duplicate, a missing label or a second Service is named, and traffic stays as it was",
    async () => {
      const ns = await settledApp();
      const before = podWrites(ns).length;
      const faulty = (message: string) => ({
        status: {
          conditions: [
            { type: "Operational", status: "False", reason: "InternalError", message },
            { type: "Ready", status: "Unknown" },
          ],
        },
      });

      await createTarget(ns, "b", { [CLUSTER]: 900 }, "b-again");
      for (const name of ["a", "b", "b-again"])
        await ns.expectToReach(
          TrafficTarget,
          name,
          faulty(`multiple TrafficTargets for the same release "${ns.name}/b": [b-again b]`),
        );

      await ns.patch(TrafficTarget, "b-again", { metadata: { labels: { "shipper-app": null } } });
      const lacks = `TrafficTarget "${ns.name}/b-again" needs a "shipper-app" label in order to select resources in the target clusters`;
      await ns.expectToReach(TrafficTarget, "b-again", faulty(lacks));
      await expectReady(ns, "a", [50]);

      const { metadata } = (await ns.get(Service, "web"))!;
      await ns.create(Service, {
        metadata: { name: "twin", labels: metadata.labels },
        spec: { ports: [{ port: 80 }] },
      });
      await ns.expectToReach(TrafficTarget, "a", {
        status: { clusters: [notReadyStatus(CLUSTER, /Kind=Service.*got 2 instead/)] },
      });
      await ns.delete(Service, "twin");
      await expectReady(ns, "a", [50]);

      expect(podWrites(ns)).toHaveLength(before);
      await expect(weigh(ns, "a", -1)).rejects.toThrow("greater than or equal to 0");
    },
  );

  test.concurrent("pods that a Rollout routes by their labels are refused", async () => {
    const ns = await shared.namespace();
    const labels = labelsOf("a");
    await createService(ns);
    // Another instance's Rollout, so that only the TrafficTarget could touch the pod.
    const rollout = await ns.create(Rollout, {
      metadata: { name: "shop", labels: { [INSTANCE_ID_LABEL]: "other" } },
      spec: {
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: podSpec },
        strategy: { canary: { trafficRouting: { plugins: { [POD_LABELS_PLUGIN]: { service: "web" } } } } },
      },
    });
    const set = await ns.create(ReplicaSet, {
      metadata: { name: "shop-abc", ownerReferences: [controllerReference(rollout)] },
      spec: {
        replicas: 1,
        selector: { matchLabels: labels },
        template: { metadata: { labels: { ...labels, [POD_HASH_LABEL]: "abc" } }, spec: podSpec },
      },
    });
    await ns.expectToReach(ReplicaSet, set.metadata.name, { status: { readyReplicas: 1 } });
    await createTarget(ns, "a", { [CLUSTER]: 100 });
    await ns.expectToReach(TrafficTarget, "a", {
      status: {
        clusters: [notReadyStatus(CLUSTER, `Rollout "${ns.name}/shop" are routed by slipway/pod-labels`)],
      },
    });
    expect(podWrites(ns)).toEqual([]);

    await ns.patch(Rollout, "shop", { spec: { strategy: { canary: { trafficRouting: null } } } });
    await expectReady(ns, "a", [100], 30_000);
  });

  test.concurrent("a TrafficTarget of another instance is left alone", async () => {
    const ns = await shared.namespace();
    await deployApp(ns, { a: 1, b: 1 });
    const labels = { ...labelsOf("b"), "slipway/instance-id": "other" };
    await ns.create(TrafficTarget, {
      metadata: { name: "b", labels },
      spec: { clusters: [{ name: CLUSTER, weight: 1 }] },
    });
    await createTarget(ns, "a", { [CLUSTER]: 1 });
    await expectReady(ns, "a", [1]);
    expect([await enabledIn(ns), (await ns.get(TrafficTarget, "b"))?.status]).toEqual([{ a: 1 }, undefined]);
    expect((await ns.slipway("traffic", "list")).stderr).toContain(
      'does not handle TrafficTarget b: its instance id is "other"',
    );
  });

  test.concurrent(
    "the CLI sets weights, shows the real share beside the wanted, and drains only when asked",
    async () => {
      const ns = await settledApp({ a: 10, b: 10 });
      expect(await succeeded(ns.slipway("traffic", "set", "web", "a=90", "b=10"))).toBe(
        'traffictarget "b" changed\ntraffictarget "a" changed\n',
      );
      await Promise.all([expectReady(ns, "a", [50]), expectReady(ns, "b", [10])]);
      expect((await succeeded(ns.slipway("traffic", "get", "web"))).split("\n")).toEqual([
        "APP  CLUSTER  RELEASE  WEIGHT  WANTED  REAL   ENDPOINTS  PODS  STATUS",
        "web  local    a        90      90%     83.3%  10/10      10    Ready",
        "web  local    b        10      10%     16.7%  2/2        10    Ready",
        "",
      ]);

      expect(await ns.slipway("traffic", "set", "web", "a=0", "b=0")).toMatchObject({
        code: 1,
        stderr: expect.stringContaining("no release to serve"),
      });
      await succeeded(ns.slipway("traffic", "set", "web", "a=0", "b=0", "--drain"));
      await eventually(async () => expect(await enabledIn(ns)).toEqual({}), 30_000);
    },
  );

  test.concurrent(
    "the API is only for those with the right, on every TrafficTarget that a change touches",
    async () => {
      const [ns, elsewhere] = await Promise.all([settledApp(), shared.namespace()]);
      await ns.kubectl(["create", "serviceaccount", "dev"]);
      for (const [role, ...rule] of [
        ["read", "--verb=list"],
        ["steer-b", "--verb=patch", "--resource-name=b"],
      ]) {
        await ns.kubectl(["create", "role", role, "--resource=traffictargets", ...rule]);
        await ns.kubectl([
          "create",
          "rolebinding",
          role,
          `--role=${role}`,
          `--serviceaccount=${ns.name}:dev`,
        ]);
      }
      // A refusal would be remembered, so the later binding must be in force before the first call.
      const asDev = `--as=system:serviceaccount:${ns.name}:dev`;
      await eventually(() => ns.kubectl(["auth", "can-i", "patch", "traffictargets/b", asDev]));
      const env = { ...shared.env, SLIPWAY_TOKEN: (await ns.kubectl(["create", "token", "dev"])).trim() };
      const errorOf = async (...args: string[]) =>
        (await slipway(["-n", ns.name, "traffic", ...args], { env })).stderr;

      expect(await errorOf("get", "web")).toBe("");
      expect(await errorOf("get", "shop")).toContain('app "shop" has no TrafficTarget');
      expect(await errorOf("get", "web", "-n", elsewhere.name)).toContain("may not list traffictargets");
      expect(await errorOf("list", "-A")).toContain("across the cluster");
      expect(await errorOf("set", "web", "b=50", "a=50")).toContain(
        'may not patch traffictargets.shipper.booking.com "a"',
      );
      expect((await ns.get(TrafficTarget, "b"))?.metadata.generation).toBe(1);
      expect(await errorOf("set", "web", "b=50")).toBe("");
    },
  );
});
