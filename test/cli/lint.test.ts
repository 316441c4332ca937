import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { AnalysisTemplate, Ingress, Rollout, Service } from "@slipway/resources";
import { CANARY } from "../support/canary-manifests.ts";
import {
  describeWithCorpus,
  describeWithSandbox,
  gate,
  inCorpus,
  rolloutManifest,
  shared,
  slipway,
} from "../support/index.ts";

describe("slipway lint", () => {
  function folderOf(files) {
    const folder = mkdtempSync(join(process.env.TEST_SCRATCH!, "lint-"));
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), text);
    }
    return folder;
  }

  test.concurrent("exits 0 for warnings and outside references, and 1 for a fault", async () => {
    const doubtful = CANARY.replace("count: 3", "count: 1").replace(
      "stableService: stable",
      "stableService: elsewhere",
    );
    expect(await slipway(["lint", "-f", "-"], { input: doubtful })).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(
        /^<stdin>:17: note: .*\n<stdin>:41: warning: .*\n2 objects checked: 0 faults, 1 warning.\n$/,
      ),
    });

    const folder = folderOf({
      "a/b.yml": CANARY.replace("replicas", "replica"),
      "values.yaml": "tag: 1",
      "prod/kustomization.yaml": "patches: [{ path: patches/more.yaml }]",
      "prod/patches/more.yaml": `${CANARY.split("spec:")[0]}spec: { replicas: 9 }`,
      "chart/Chart.yaml": "name: a",
      "chart/templates/a.yaml": "{{ if }}: [",
    });
    expect(await slipway(["lint", folder])).toEqual({
      code: 1,
      stdout: `${folder}/a/b.yml:6: fault: Rollout/web: spec.replica: unknown field; did you mean "replicas"?\n2 objects checked: 1 fault, 0 warnings.\n`,
      stderr: "",
    });
    expect(await slipway(["lint", join(folder, "none")])).toMatchObject({
      code: 1,
      stderr: `error: cannot read ${folder}/none (ENOENT)\n`,
    });
  });

  test.concurrent("finds nothing in the examples", async () => {
    expect(JSON.parse((await slipway(["lint", "examples", "-o", "json"])).stdout)).toMatchObject({
      findings: [],
      objects: 12,
    });
  });
});

describeWithCorpus("slipway lint, on other projects' examples", () => {
  test.concurrent(
    "faults only the routers that are refused and an annotation that is no string, and warns only of two gates made to pass",
    async () => {
      const { findings, objects } = JSON.parse(
        (
          await slipway([
            "lint",
            inCorpus("argo-rollouts/examples"),
            inCorpus("kargo/manifests"),
            "-o",
            "json",
          ])
        ).stdout,
      );
      const of = (wanted, key) => [
        ...new Set(findings.filter(({ severity }) => severity === wanted).map(key)),
      ];
      expect(objects).toBeGreaterThan(40);
      expect(of("fault", ({ file }) => dirname(file).split("/").at(-1))).toEqual([
        "ambassador",
        "apisix",
        "appmesh",
        "traffic-management",
      ]);
      expect(of("warning", ({ name }) => name)).toEqual(["pass", "always-pass"]);
    },
  );
});

describeWithSandbox("slipway lint --cluster", () => {
  test.concurrent("says which live objects can move", async () => {
    const ns = await shared.namespace();
    const theirs = (name) => ({
      name,
      labels: { "argo-rollouts.argoproj.io/controller-instance-id": "theirs" },
    });
    await ns.create(Rollout, rolloutManifest({ canary: {} }, {}, theirs("plain")));
    await ns.create(
      Rollout,
      rolloutManifest({ canary: { steps: [{ analysis: gate }] } }, {}, theirs("gated")),
    );
    await ns.create(AnalysisTemplate, {
      metadata: { name: "old" },
      spec: { metrics: [{ name: "m", provider: { wavefront: {} } }] },
    });
    const { code, stdout } = await ns.slipway("lint", "--cluster");
    expect(code).toBe(1);
    expect(stdout.split("\n")).toEqual([
      expect.stringMatching(/^test-\w+: fault: Rollout\/gated: .*AnalysisTemplate "gate" does not exist$/),
      expect.stringMatching(/AnalysisTemplate\/old: .*wavefront is not supported/),
      "3 objects checked: 2 faults, 0 warnings. 1 can move to Slipway as they are, and 2 cannot.",
      "",
    ]);
  });

  test.concurrent("and migrate refuse a route that the router could not use", async () => {
    const ns = await shared.namespace();
    const labels = { "argo-rollouts.argoproj.io/controller-instance-id": "theirs" };
    for (const name of ["stable", "canary"])
      await ns.create(Service, { metadata: { name }, spec: { ports: [{ port: 80 }] } });
    const backend = { service: { name: "stable", port: { name: "http" } } };
    await ns.create(Ingress, {
      metadata: { name: "web" },
      spec: { rules: [{ http: { paths: [{ path: "/", pathType: "Prefix", backend }] } }] },
    });
    const trafficRouting = { alb: { ingress: "web", servicePort: 80 } };
    const canary = { stableService: "stable", canaryService: "canary", trafficRouting };
    await ns.create(Rollout, rolloutManifest({ canary }, {}, { name: "web", labels }));

    for (const args of [
      ["lint", "--cluster"],
      ["migrate", "rollout/web", "--force"],
    ]) {
      const { code, stdout, stderr } = await ns.slipway(...args);
      expect([code, stdout + stderr]).toEqual([
        1,
        expect.stringMatching(/fault: .*alb.ingress: .*use-annotation/),
      ]);
    }
  });
});
