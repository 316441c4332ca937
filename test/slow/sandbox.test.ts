import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { crdManifests } from "@slipway/install";
import { Pod } from "@slipway/resources";
import { readSandbox } from "@slipway/sandbox";
import {
  describeWithSandbox,
  eventually,
  launch,
  launchSlipway,
  slipway,
  succeeded,
  TestSandbox,
} from "../support/index.ts";
import { createPod, expectReadiness, processesIn, query, scratchDir } from "../platform/probes.ts";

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
