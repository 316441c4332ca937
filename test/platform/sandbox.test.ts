import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { EndpointSlice, isPodReady, Job, Pod, Service } from "@slipway/resources";
import { crdManifests } from "@slipway/install";
import { readSandbox } from "@slipway/sandbox";
import {
  describeWithSandbox,
  eventually,
  launch,
  launchSlipway,
  type Namespace,
  shared,
  slipway,
  succeeded,
  TestSandbox,
} from "../support/index.ts";

const scratchDir = (prefix: string) => realpathSync(mkdtempSync(join(process.env.TEST_SCRATCH!, prefix)));

/** Asks the system, not the sandbox's own records. Each process of a sandbox works in its directory. */
function processesIn(dir: string): string[] {
  return readdirSync("/proc").filter((pid) => {
    try {
      return /^\d+$/.test(pid) && readlinkSync(`/proc/${pid}/cwd`).startsWith(dir);
    } catch {
      return false;
    }
  });
}

async function query(sandbox: TestSandbox, promql: string): Promise<number> {
  const response = await fetch(
    `${sandbox.env.PROMETHEUS_URL}/api/v1/query?query=${encodeURIComponent(promql)}`,
  );
  return Number((await response.json()).data.result[0]?.value[1]);
}

const containers = [{ name: "app", image: "app:1" }];

const createPod = (namespace: Namespace, name: string, annotations = {}) =>
  namespace.create(Pod, { metadata: { name, labels: { app: "web" }, annotations }, spec: { containers } });

const annotate = (namespace: Namespace, name: string, annotations: object) =>
  namespace.patch(Pod, name, { metadata: { annotations } });

const expectReadiness = (namespace: Namespace, name: string, ready: boolean) =>
  namespace.expectToReach(Pod, name, { status: { phase: "Running", containerStatuses: [{ ready }] } });

describeWithSandbox("the simulated node", () => {
  test("runs a pod with one status write, lists it in its Service, and finishes its deletion", async () => {
    const namespace = await shared.namespace();
    await namespace.create(Service, {
      metadata: { name: "web" },
      spec: { selector: { app: "web" }, ports: [{ port: 80 }] },
    });
    await createPod(namespace, "a");
    await eventually(async () =>
      expect(await namespace.list(EndpointSlice)).toMatchObject([
        { endpoints: [{ conditions: { ready: true } }] },
      ]),
    );
    await namespace.kubectl(["delete", "pod", "a", "--timeout=20s"]);

    const writes = () =>
      shared
        .audit()
        .filter(
          ({ user, objectRef }) =>
            user.username === "simulated-node" && objectRef.namespace === namespace.name,
        )
        .map(({ verb, objectRef }) => objectRef.subresource ?? verb);
    await eventually(() => expect(writes()).toEqual(["binding", "status", "delete"]));
  });

  test("follows sim-ready and sim-waiting-reason live, and reports a value that it ignores", async () => {
    const namespace = await shared.namespace();
    await createPod(namespace, "a", {
      "slipway/sim-waiting-reason": "ImagePullBackOff",
      "slipway/sim-ready": "false",
    });
    await namespace.expectToReach(Pod, "a", {
      status: {
        phase: "Pending",
        containerStatuses: [{ state: { waiting: { reason: "ImagePullBackOff" } } }],
      },
    });
    await annotate(namespace, "a", { "slipway/sim-waiting-reason": null });
    await expectReadiness(namespace, "a", false);
    await annotate(namespace, "a", { "slipway/sim-ready": "perhaps" });
    expect(isPodReady(await expectReadiness(namespace, "a", true))).toBe(true);
    await eventually(() => expect(shared.log("node")).toContain("perhaps"));
  });

  test("waits out sim-ready-after", async () => {
    const namespace = await shared.namespace();
    const before = Date.now();
    await createPod(namespace, "a", { "slipway/sim-ready-after": "2s" });
    await expectReadiness(namespace, "a", true);
    expect(Date.now() - before).toBeGreaterThanOrEqual(2000);
  });

  test.each([
    [{}, { succeeded: 1 }],
    [{ "slipway/sim-exit-code": "3" }, { failed: 1 }],
  ])("ends a Job whose pod has the annotations %j with %j", async (annotations, status) => {
    const namespace = await shared.namespace();
    const template = { metadata: { annotations }, spec: { restartPolicy: "Never", containers } };
    await namespace.create(Job, { metadata: { name: "check" }, spec: { backoffLimit: 0, template } });
    await eventually(async () => expect(await namespace.get(Job, "check")).toMatchObject({ status }));
  });

  test("shows Prometheus each pod's share of requests and its sim-error-rate", async () => {
    const namespace = await shared.namespace();
    await Promise.all([createPod(namespace, "a"), createPod(namespace, "b")]);
    const rate = (filter: string) =>
      `sum(rate(http_requests_total{namespace="${namespace.name}",${filter}}[5s]))`;
    const errorShare = () => query(shared, `${rate('code="500"')} / ${rate('app="web"')}`);

    await eventually(async () => expect(await errorShare()).toBe(0));
    await annotate(namespace, "b", { "slipway/sim-error-rate": "0.5" });
    await eventually(async () => expect(await errorShare()).toBeCloseTo(0.25));
  });
});

describeWithSandbox("slipway sandbox", () => {
  describe("up", () => {
    let sandbox: TestSandbox;
    const pidOf = (name: string) => sandbox.process(name).pid;

    beforeAll(async () => {
      sandbox = new TestSandbox(scratchDir(`it's a "sandbox" `));
      const crds = join(sandbox.dir, "crds");
      const [ours] = crdManifests();
      const spec = ours!.spec as object;
      const names = { kind: "Widget", plural: "widgets" };
      mkdirSync(crds);
      writeFileSync(
        join(crds, "a.json"),
        JSON.stringify({ ...ours, metadata: { ...ours!.metadata, labels: { from: "user" } } }),
      );
      writeFileSync(
        join(crds, "b.json"),
        JSON.stringify({
          ...ours,
          metadata: { name: "widgets.example.com", labels: { from: "user" } },
          spec: { ...spec, group: "example.com", names },
        }),
      );
      const replicas = ["traffic=2", "analysis=0", "stages=0", "ibu=0"].flatMap((each) => [
        "--replicas",
        each,
      ]);
      await succeeded(slipway(["sandbox", "up", "--dir", sandbox.dir, "--crds", crds, ...replicas]));
    });

    afterAll(() => slipway(["sandbox", "down", "--dir", sandbox.dir]));

    test("runs the processes asked for, and Prometheus scrapes them", async () => {
      const names = Object.keys(readSandbox(sandbox.dir).processes);
      expect(names.join(" ")).toBe(
        "etcd kube-apiserver kube-controller-manager prometheus node nats gateway traffic-1 traffic-2",
      );
      expect(new Set(processesIn(sandbox.dir).map(Number))).toEqual(new Set(names.map(pidOf)));
      await eventually(async () => expect(await query(sandbox, "sum(up)")).toBe(4));
    });

    test("writes an env file that a shell can use, and installs the given CRDs", async () => {
      const script = '. "$0/env" && kubectl get crds --selector from=user --output name';
      expect(await succeeded(launch("sh", ["-c", script, sandbox.dir]).finished)).toMatch(
        /^\S+\/rollouts\.argoproj\.io\n\S+\/widgets\.example\.com\n$/,
      );
    });

    test("keeps its keys private, and has each service write as itself", async () => {
      const keys = join(sandbox.dir, "state/keys");
      const files = [join(sandbox.dir, "env"), ...readdirSync(keys).map((name) => join(keys, name))];
      expect(new Set(files.map((file) => statSync(file).mode & 0o777))).toEqual(new Set([0o600]));
      await eventually(() =>
        expect(sandbox.audit().map(({ user }) => user.username)).toContain(
          "system:serviceaccount:slipway-system:slipway-traffic",
        ),
      );
    });

    test.each([
      [["up"], "already running"],
      [["kill", "analysis"], 'no process "analysis"'],
      [["up", "--replicas", "billing=1"], "the services are"],
    ])("refuses %j, and keeps running", async (args, message) => {
      const refusal = await slipway(["sandbox", ...args, "--dir", sandbox.dir]);
      expect(refusal).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
      expect(processesIn(sandbox.dir)).toHaveLength(9);
    });

    test("kills and starts one replica, or all of a service", async () => {
      const first = pidOf("traffic-1");
      await sandbox.kill("traffic-2");
      expect([pidOf("traffic-1"), pidOf("traffic-2")]).toEqual([first, undefined]);
      await sandbox.start("traffic");
      expect(pidOf("traffic-1")).not.toBe(first);
      expect(await sandbox.metrics("traffic-2")).toContain("# TYPE");
      expect(processesIn(sandbox.dir)).toHaveLength(9);
    });

    test("has a node that survives restarts, of the API server and of itself", async () => {
      const namespace = await sandbox.namespace();
      await createPod(namespace, "a");
      const { status } = await expectReadiness(namespace, "a", true);

      await sandbox.kill("kube-apiserver", "etcd");
      await sandbox.start("etcd", "kube-apiserver");
      await createPod(namespace, "b");
      await expectReadiness(namespace, "b", true);

      await sandbox.start("node");
      await createPod(namespace, "c");
      expect((await expectReadiness(namespace, "c", true)).status!.podIP).not.toBe(status!.podIP);
      expect((await namespace.get(Pod, "a"))!.status).toEqual(status);
    });

    test("goes down, and then starts afresh beside the user's files", async () => {
      await succeeded(slipway(["sandbox", "down", "--dir", sandbox.dir]));
      expect(processesIn(sandbox.dir)).toEqual([]);

      const none = ["gateway=0", "analysis=0", "traffic=0"].flatMap((each) => ["--replicas", each]);
      await succeeded(slipway(["sandbox", "up", "--dir", sandbox.dir, ...none], { env: sandbox.env }));
      expect(await sandbox.kubectl(["get", "pods", "--all-namespaces", "--output=name"])).toBe("");
      expect(existsSync(join(sandbox.dir, "crds/a.json"))).toBe(true);
    });
  });

  test("up names a process that fails, shows its log, and leaves none running", async () => {
    const dir = scratchDir("failing-");
    const impostor = '#!/bin/sh\n[ "$1" = --version ] && echo v1.34.0 && exit\necho out of coffee; exit 7\n';
    writeFileSync(join(dir, "kube-apiserver"), impostor, { mode: 0o755 });

    const failure = await slipway(["sandbox", "up", "--dir", dir], {
      env: { PATH: `${dir}:${process.env.PATH}` },
    });
    expect(failure.stderr).toMatch(/error: kube-apiserver ended with status 7.*\n {2}out of coffee/);
    expect(failure.code).toBe(1);
    expect(processesIn(dir)).toEqual([]);
  });

  test("up leaves no process when it is interrupted", async () => {
    const dir = scratchDir("interrupted-");
    const { child, output, finished } = launchSlipway(["sandbox", "up", "--dir", dir]);
    await eventually(() => expect(output.stderr).toMatch(/etcd +ready/));
    child.kill("SIGTERM");
    expect((await finished).code).toBe(143);
    expect(processesIn(dir)).toEqual([]);
  });
});

describeWithSandbox("slipway demo", () => {
  function launchDemo(...args: string[]) {
    const tmp = scratchDir("demo-");
    const demo = launchSlipway(["demo", ...args], { env: { TMPDIR: tmp } });
    launched.push(demo.child);
    return { ...demo, leftovers: () => [...processesIn(tmp), ...readdirSync(tmp)] };
  }

  const launched: { kill(): void }[] = [];
  afterAll(() => launched.forEach((child) => child.kill()));

  test("--once promotes a good release, rolls back a bad one on what was measured, and cleans up", async () => {
    const { finished, leftovers } = launchDemo("--once");
    const story = await succeeded(finished);
    expect(story).toMatch(/99\.0%: Successful.*promoted +1\.1.*70\.0%: Failed.*aborted.*rolled back/s);
    expect(story).not.toContain("\u001b");
    expect(leftovers()).toEqual([]);
  });

  test("Ctrl-C, however often, leaves nothing behind", async () => {
    const { child, output, finished, leftovers } = launchDemo();
    await eventually(() => expect(output.stdout).toContain("1. Deploy"));
    expect(leftovers()).not.toEqual([]);

    const impatience = setInterval(() => child.kill("SIGINT"), 5);
    await finished;
    clearInterval(impatience);
    expect(leftovers()).toEqual([]);
  });

  test.each<[string, (child: ReturnType<typeof launchDemo>["child"]) => unknown]>([
    ["a hang-up", (child) => child.kill("SIGHUP")],
    ["a closed output", (child) => child.stderr.destroy()],
  ])("%s while it starts leaves nothing behind", async (_name, interrupt) => {
    const { child, output, finished, leftovers } = launchDemo();
    await eventually(() => expect(output.stderr).toMatch(/etcd +ready/));
    interrupt(child);
    expect((await finished).code).toBeGreaterThan(128);
    expect(leftovers()).toEqual([]);
  });
});
