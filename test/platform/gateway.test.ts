import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, test } from "@jest/globals";
import { Connection } from "@slipway/api";
import { Heartbeat, ResourceEvent, ResourceServiceService } from "@slipway/api/gateway";
import { Bus, purgeClusters, stateSubject, streamOf } from "@slipway/bus";
import { type Change, ClusterView } from "@slipway/cluster";
import { PUBLISHED_KINDS } from "@slipway/install/kinds";
import { KubeClient, listWatch, type WatchStep } from "@slipway/kube";
import {
  ClusterAnalysisTemplate,
  DEFAULT_NAMESPACE,
  JobPod,
  type Kind,
  Lease,
  Pod,
  PodTemplate,
  RUN_UID_LABEL,
  Secret,
} from "@slipway/resources";
import { headers } from "nats";
import { Status } from "nice-grpc";
import { pino } from "pino";
import {
  describeWithSandbox,
  eventually,
  launchSlipway,
  type Namespace,
  ownSandbox,
  without,
} from "../support/index.ts";
import { tcpProxy } from "../support/tcp-proxy.ts";

const template = (name: string, metadata: object = {}) => ({
  metadata: { name, ...metadata },
  template: { spec: { containers: [{ name: "app", image: "app:1" }] } },
});
const labelled = (step: string) => ({ metadata: { labels: { step } } });

// These run the outage timers at real speed.
describeWithSandbox("the gateway", () => {
  const sandbox = ownSandbox(without("analysis", "traffic", "stages", "ibu"));
  const running = new AbortController();
  const log = pino({ level: "silent" });
  const bus = new Bus();
  const changes: Change<PodTemplate>[] = [];
  const cleanUps: (() => unknown)[] = [];
  let background: Promise<unknown>;
  let view: ClusterView;
  let liveReads = 0;
  let ns: Namespace;

  const ref = (name: string) => ({ namespace: ns.name, name });
  const cached = (name: string) => view.peekAt(PodTemplate, ref(name));
  const expectFresh = (fresh: boolean) => eventually(() => expect(view.isFresh([PodTemplate])).toBe(fresh));
  const expectCached = (name: string) => eventually(() => expect(cached(name)).toBeDefined());
  const streams = async () => (await bus.connection.jetstreamManager()).streams;

  async function stored(kind: Kind, subject: string) {
    return (await streams()).getMessage(streamOf({ kind }), { last_by_subj: subject });
  }

  async function eventOn(kind: Kind, name: string) {
    const subject = stateSubject({ kind }, kind.namespaced ? ref(name) : { name });
    return ResourceEvent.decode((await stored(kind, subject)).data);
  }

  async function heartbeatOf(kind: Kind) {
    const group = kind.group.replaceAll(".", "_") || "_";
    return Heartbeat.decode((await stored(kind, `slipway.heartbeat._.${group}.${kind.kind}`)).data);
  }

  async function members() {
    const labelSelector = "slipway/member-of=slipway-gateway";
    const leases = await sandbox.client.list(Lease, { namespace: DEFAULT_NAMESPACE, labelSelector });
    return leases.map(({ spec }) => spec.holderIdentity);
  }

  /** Gathers the gRPC stream as lines such as "changed a". `ended` gives the error that ended it. */
  function watchOverGrpc(kind = "PodTemplate") {
    const { SLIPWAY_ADDRESS: address, SLIPWAY_CA_FILE, SLIPWAY_TOKEN } = sandbox.env;
    const connection = new Connection({
      address,
      ca: readFileSync(SLIPWAY_CA_FILE),
      token: () => SLIPWAY_TOKEN,
    });
    const call = new AbortController();
    cleanUps.push(
      () => call.abort(),
      () => connection.close(),
    );
    const lines: string[] = [];
    async function read() {
      const client = connection.client(ResourceServiceService);
      const replies = client.watchResources({ group: "", kind, namespace: ns.name }, { signal: call.signal });
      for await (const { item } of replies)
        lines.push(
          item?.$case === "event"
            ? `${item.value.deleted ? "deleted" : "changed"} ${item.value.name}`
            : "synced",
        );
    }
    return { lines, ended: read().catch((error: unknown) => error) };
  }

  /** One more replica, which reaches the API server at the given port. */
  function launchReplica(identity: string, apiPort: number, natsUrl = sandbox.env.NATS_URL) {
    const keys = join(sandbox.dir, "state/keys");
    const config = JSON.parse(readFileSync(join(keys, "gateway.kubeconfig"), "utf8"));
    config.clusters[0].cluster.server = `https://127.0.0.1:${apiPort}`;
    const kubeconfig = join(sandbox.dir, `${identity}.kubeconfig`);
    writeFileSync(kubeconfig, JSON.stringify(config), { mode: 0o600 });

    const replica = launchSlipway([
      "serve",
      "gateway",
      `--kubeconfig=${kubeconfig}`,
      `--identity=${identity}`,
      `--nats-url=${natsUrl}`,
      `--service-token-file=${join(keys, "gateway.token")}`,
      ...["analysis", "traffic", "stages", "ibu"].map(
        (name) => `--${name}-address=${sandbox.env.SLIPWAY_ADDRESS}`,
      ),
      "--listen=127.0.0.1:0",
      "--metrics-listen=127.0.0.1:0",
      "--plaintext",
    ]);
    cleanUps.push(() => (replica.child.kill(), replica.finished));
    return replica;
  }

  const apiPort = () => sandbox.process("kube-apiserver").ports.https!;

  beforeAll(async () => {
    ns = await sandbox.namespace();
    const client = KubeClient.fromKubeconfig(sandbox.env.KUBECONFIG, {
      onResponse: ({ method }) => (liveReads += Number(method === "GET")),
    });
    view = new ClusterView({ client, bus, log, kinds: [PodTemplate] });
    view.onChange(PodTemplate, (change) => changes.push(change));
    background = Promise.all([
      bus.run({ urls: sandbox.env.NATS_URL }, "test", log, running.signal),
      view.follow(running.signal),
    ]);
    await expectFresh(true);
  });

  afterEach(async () => {
    for (const cleanUp of cleanUps.splice(0)) await cleanUp();
  });

  afterAll(() => {
    running.abort();
    return background;
  });

  test("publishes an object on its subject, without managedFields or the last-applied annotation", async () => {
    const manifest = { apiVersion: "v1", kind: "PodTemplate", ...template("web.v1") };
    await ns.kubectl(["apply", "--filename", "-"], JSON.stringify(manifest));
    const live = await ns.get(PodTemplate, "web.v1");
    expect(JSON.stringify(live)).toMatch(/last-applied.*managedFields/);

    const { data } = await eventually(() =>
      stored(PodTemplate, `slipway.state._._.PodTemplate.${ns.name}.web_v1`),
    );
    const event = ResourceEvent.decode(data);
    expect(event).toMatchObject({
      ...ref("web.v1"),
      kind: "PodTemplate",
      uid: live!.metadata.uid,
      deleted: false,
    });
    expect(JSON.parse(event.json)).toMatchObject({ kind: "PodTemplate", metadata: manifest.metadata });
    expect(event.json).not.toMatch(/managedFields|last-applied/);
  });

  test("keeps Secrets and a pod's environment off the bus", async () => {
    await ns.create(Secret, { metadata: { name: "login" }, stringData: { password: "hunter2" } });
    const containers = [{ name: "app", image: "app:1", env: [{ name: "PASSWORD", value: "hunter2" }] }];
    await ns.create(Pod, {
      metadata: { name: "app", labels: { [RUN_UID_LABEL]: "1" } },
      spec: { containers },
    });

    const { json } = await eventually(() => eventOn(JobPod, "app"));
    expect(json).toContain("app:1");
    expect(json).not.toContain("hunter2");
    const names = await (await streams()).names().next();
    const local = names.filter((name) => name.startsWith("slipway:_:"));
    expect(local.toSorted()).toEqual(
      [...PUBLISHED_KINDS, Secret].map((kind) => streamOf({ kind })).toSorted(),
    );
    expect(names.join()).not.toContain("ConfigMap");
    // That stream is for the versions of the Secrets that Clusters name.
    await expect(eventOn(Secret, "login")).rejects.toThrow("no message found");
  });

  test("publishes a pod only while it has a label that a service needs, and streams any over gRPC", async () => {
    const label = (value) => ns.patch(Pod, "plain", { metadata: { labels: { [RUN_UID_LABEL]: value } } });
    const { lines } = watchOverGrpc("Pod");
    await eventually(() => expect([lines[0], lines.includes("synced")]).toEqual(["changed app", true]));
    await ns.create(Pod, { metadata: { name: "plain" }, spec: template("plain").template.spec });
    await eventually(() => expect(lines).toContain("changed plain"));

    await label("1");
    await eventually(async () => expect((await eventOn(JobPod, "plain")).deleted).toBe(false));
    await label(null);
    await eventually(async () => expect((await eventOn(JobPod, "plain")).deleted).toBe(true));
    expect(lines).not.toContain("deleted plain");
    await ns.delete(Pod, "plain");
    await eventually(() => expect(lines).toContain("deleted plain"));
  });

  test("purges the streams of all pods that an earlier release left", async () => {
    const retired = [streamOf({ kind: Pod }), streamOf({ cluster: "east", kind: Pod })];
    for (const name of retired) await (await streams()).add({ name });
    await purgeClusters(bus.connection, () => true);
    const names = await (await streams()).names().next();
    expect(names.filter((name) => name.includes(":Pod") && !name.endsWith("Template")).toSorted()).toEqual([
      "slipway:_:_:Pod-job",
      "slipway:_:_:Pod-routed",
    ]);
  });

  test("streams a namespace's objects over gRPC, then says so, then streams changes", async () => {
    await ns.create(PodTemplate, template("long-gone"));
    await ns.delete(PodTemplate, "long-gone");
    await ns.create(PodTemplate, template("elsewhere", { namespace: "default" }));
    await eventually(async () => expect((await eventOn(PodTemplate, "long-gone")).deleted).toBe(true));

    const { lines } = watchOverGrpc();
    await eventually(() => expect(lines).toEqual(["changed web.v1", "synced"]));
    await ns.create(PodTemplate, template("brief"));
    await eventually(() => expect(lines).toContain("changed brief"));
    await ns.delete(PodTemplate, "brief");
    await eventually(() => expect(lines.slice(2)).toEqual(["changed brief", "deleted brief"]));
  });

  test("refuses to stream a kind that it does not watch", async () => {
    expect(await watchOverGrpc("Secret").ended).toMatchObject({ code: Status.INVALID_ARGUMENT });
  });

  test("lets a view read its own writes at once, without asking the API server", async () => {
    const before = liveReads;
    let object = await view.create(PodTemplate, template("mine", { namespace: ns.name }));
    for (const step of ["a", "b", "c"]) {
      object = await view.patch(PodTemplate, object, labelled(step));
      expect(await view.get(PodTemplate, ref("mine"))).toEqual(object);
      expect(await view.list(PodTemplate, { selector: { matchLabels: { step } } })).toMatchObject([
        { metadata: object.metadata },
      ]);
    }
    await view.delete(PodTemplate, object);
    expect(await view.get(PodTemplate, ref("mine"))).toBeUndefined();
    expect(liveReads).toBe(before);
  });

  test("says when a CRD is gone, and publishes its kind when it is back", async () => {
    const kind = ClusterAnalysisTemplate;
    const draft = { metadata: { name: "errors" }, spec: { metrics: [] } };
    await ns.create(kind, draft);
    await eventually(() => eventOn(kind, "errors"));

    await sandbox.kubectl(["delete", "crd", "clusteranalysistemplates.argoproj.io"]);
    await eventually(async () => expect((await heartbeatOf(kind)).installed).toBe(false));
    expect((await eventOn(kind, "errors")).deleted).toBe(true);

    await sandbox.kubectl([
      "create",
      "--filename",
      "deploy/chart/generated/crds/clusteranalysistemplates.argoproj.io.yaml",
    ]);
    const { uid } = (await eventually(() => ns.create(kind, draft))).metadata;
    await eventually(async () =>
      expect(await eventOn(kind, "errors")).toMatchObject({ uid, deleted: false }),
    );
    await eventually(async () => expect((await heartbeatOf(kind)).installed).toBe(true));
  });

  test("catches up after being down, while views read live", async () => {
    await ns.create(PodTemplate, template("doomed", labelled("last").metadata));
    await expectCached("doomed");
    const untouched = () => stored(PodTemplate, stateSubject({ kind: PodTemplate }, ref("web.v1")));
    const { seq } = await untouched();

    await sandbox.kill("gateway");
    await ns.delete(PodTemplate, "doomed");
    const crowd = await sandbox.namespace();
    const moreThanAPage = 510;
    for (let made = 0; made < moreThanAPage; made += 30)
      await Promise.all(
        Array.from({ length: 30 }, (_, i) => crowd.create(PodTemplate, template(`t${made + i}`))),
      );

    await expectFresh(false);
    expect(cached("doomed")).toBeDefined();
    expect(await view.get(PodTemplate, ref("doomed"))).toBeUndefined();
    expect(await view.list(PodTemplate, { namespace: crowd.name })).toHaveLength(moreThanAPage);

    await sandbox.start("gateway");
    await expectFresh(true);
    expect(view.peek(PodTemplate, { namespace: crowd.name })).toHaveLength(moreThanAPage);
    expect(cached("doomed")).toBeUndefined();
    const tombstone = await eventOn(PodTemplate, "doomed");
    expect(tombstone.deleted).toBe(true);
    expect(JSON.parse(tombstone.json)).toMatchObject(labelled("last"));
    expect((await untouched()).seq).toBe(seq);
  });

  test("replaces the whole objects and deletions that an earlier release left in a stream", async () => {
    const kept = await ns.create(PodTemplate, template("kept"));
    await expectCached("kept");
    await sandbox.kill("gateway");
    const left = {
      kept: `${kept.metadata.uid}/${kept.metadata.resourceVersion}`,
      missed: "u/1",
      gone: "deleted",
    };
    for (const [name, version] of Object.entries(left)) {
      const object = template(name, { ...kept.metadata, name, ...(name !== "kept" && { uid: name }) });
      const event = { ...object.metadata, deleted: version === "deleted", json: JSON.stringify(object) };
      const header = headers();
      header.set("Slipway-Version", version);
      await bus.connection
        .jetstream()
        .publish(
          stateSubject({ kind: PodTemplate }, ref(name)),
          ResourceEvent.encode(ResourceEvent.fromPartial(event)).finish(),
          { headers: header },
        );
    }

    await sandbox.start("gateway");
    for (const name of Object.keys(left)) {
      await eventually(async () => expect((await eventOn(PodTemplate, name)).json).not.toContain("app:1"));
      expect((await eventOn(PodTemplate, name)).deleted).toBe(name !== "kept");
    }
    await expectFresh(true);
  });

  test("refills a NATS that has lost everything, and views hear only what changed", async () => {
    await ns.create(PodTemplate, template("lost"));
    await expectCached("lost");
    const { epoch } = await heartbeatOf(PodTemplate);
    changes.length = 0;

    await sandbox.kill("nats");
    await ns.delete(PodTemplate, "lost");
    const unseen = await view.create(PodTemplate, template("unseen", { namespace: ns.name }));
    await ns.delete(PodTemplate, unseen.metadata.name);
    await ns.create(PodTemplate, template("found"));
    await expectFresh(false);
    await sandbox.start("nats");

    await expectFresh(true);
    expect((await heartbeatOf(PodTemplate)).epoch).not.toBe(epoch);
    const heard = () => changes.map(({ object, after }) => `${after ? "+" : "-"}${object.metadata.name}`);
    await eventually(() => expect(heard().toSorted()).toEqual(["+found", "+unseen", "-lost", "-unseen"]));
  });

  test("sends only the name of an object over max_payload, and views fetch the rest", async () => {
    const { max_payload } = bus.connection.info!;
    writeFileSync(join(sandbox.dir, "state/config/nats.conf"), "max_payload: 64KB\n");
    await sandbox.start("nats");
    await eventually(() => expect(bus.connection.info?.max_payload).toBeLessThan(max_payload));

    const annotations = { "slipway/padding": "x".repeat(100_000) };
    await ns.create(PodTemplate, template("large", { annotations }));
    await expectCached("large");
    expect(cached("large")?.metadata.annotations).toEqual(annotations);
    expect(await eventOn(PodTemplate, "large")).toMatchObject({ name: "large", json: "" });
  });

  test("lists again after the API server restarts, and ends gRPC watches meanwhile", async () => {
    // A watch that is held back over the restart resumes from a version that the new server has never cached.
    const steps = listWatch(sandbox.client, PodTemplate, { signal: running.signal });
    async function stepUntil(type: string) {
      const seen: WatchStep<PodTemplate>[] = [];
      while (seen.at(-1)?.type !== type) seen.push((await steps.next()).value);
      return seen;
    }
    await stepUntil("complete");
    await ns.patch(PodTemplate, "found", labelled("before"));
    const { listing } = await eventually(() => heartbeatOf(PodTemplate));
    const watch = watchOverGrpc();
    await eventually(() => expect(watch.lines).toContain("synced"));

    await sandbox.kill("kube-apiserver");
    expect(await watch.ended).toMatchObject({ code: Status.UNAVAILABLE });
    await sandbox.start("kube-apiserver");

    expect((await stepUntil("listing")).at(-2)).toMatchObject({
      type: "interrupted",
      error: { status: 410 },
    });
    await ns.patch(PodTemplate, "found", labelled("after"));
    await eventually(() => expect(cached("found")).toMatchObject(labelled("after")));
    await eventually(async () => expect((await heartbeatOf(PodTemplate)).listing).not.toBe(listing));
  });

  test("takes back the kinds of a replica that has lost NATS", async () => {
    const proxy = await tcpProxy(sandbox.process("nats").ports.client!);
    launchReplica("cut-off", apiPort(), `nats://127.0.0.1:${proxy.port}`);
    const expectShare = (share: number) =>
      eventually(async () => expect(await sandbox.metric("gateway", "slipway_share")).toBe(share));
    await expectShare(0.5);
    proxy.close();
    await expectShare(1);
    expect(await members()).toHaveLength(2);
  });

  test("hands over to a second replica when stopped, even with a stream open", async () => {
    const second = launchReplica("second", apiPort());
    await eventually(() => expect(second.output.stdout).toContain("gained keys"));
    // A stream ends if its kind is silent for too long, as it can be while it moves to the new replica.
    let watch;
    await eventually(() => {
      if (watch === undefined) {
        watch = watchOverGrpc();
        void watch.ended.then(() => (watch = undefined));
      }
      expect(watch.lines).toContain("synced");
    });
    expect(await members()).toHaveLength(2);

    process.kill(sandbox.process("gateway").pid!, "SIGTERM");
    // Sooner than the Lease could expire.
    await eventually(async () => expect(await members()).toEqual(["second"]), 9000);
    await eventually(() => expect(sandbox.process("gateway").pid).toBeUndefined());
    await ns.create(PodTemplate, template("handed-over"));
    await expectCached("handed-over");

    second.child.kill("SIGTERM");
    expect(await second.finished).toMatchObject({ code: 0, stderr: "" });
    expect(await members()).toEqual([]);
  });

  test("stops vouching while its connection is frozen, and recovers on a new one", async () => {
    await sandbox.kill("gateway");
    const proxy = await tcpProxy(apiPort());
    launchReplica("gateway", proxy.port);
    cleanUps.push(() => proxy.close());
    await ns.create(PodTemplate, template("before-the-frost"));
    await expectCached("before-the-frost");
    await expectFresh(true);

    proxy.freeze();
    await ns.create(PodTemplate, template("in-the-frost"));
    // Sooner than giving up the Lease would stop the heartbeats anyway.
    await eventually(() => expect(view.isFresh([PodTemplate])).toBe(false), 10_000);
    expect(cached("in-the-frost")).toBeUndefined();

    proxy.admit();
    await expectFresh(true);
    expect(cached("in-the-frost")).toBeDefined();
  });
});
