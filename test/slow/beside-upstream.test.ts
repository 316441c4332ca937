// One cluster, in which Helm releases own Argo Rollouts' and Kargo's real CRDs. Their controllers are not run.
// The tests are the steps of one move, in and out, and so depend on their order.
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "@jest/globals";
import {
  AnalysisRun,
  Freight,
  INSTANCE_ID_LABEL,
  KARGO,
  Promotion,
  Rollout,
  Stage,
  Warehouse,
} from "@slipway/resources";
import {
  App,
  createProject,
  describeWithCorpus,
  eventually,
  inCorpus,
  launch,
  ownSandbox,
  slipway,
  succeeded,
  without,
} from "../support/index.ts";
import { standInForKargoWebhooks } from "../support/kargo-webhooks.ts";
import {
  autoPromoteTo,
  createFreight,
  createStage,
  blockingServer,
  promotionsTo,
  verifiedBy,
} from "../support/stages.ts";

const TOOLS = ["argo-rollouts", "kargo"];
const ROLLOUTS = "rollouts.argoproj.io";

describeWithCorpus("beside the replaced tools", () => {
  const sandbox = ownSandbox(without("ibu"));
  const { dir } = sandbox;
  let app, project;
  const helm = (...args) => succeeded(launch("helm", args, { env: { ...sandbox.env, HOME: dir } }).finished);
  const cli = (...args) => slipway(args, { env: sandbox.env });
  const ours = (...args) =>
    helm(...args, "slipway", ...(args[0] === "uninstall" ? [] : ["deploy/chart"]), "-nslipway-system");
  const crd = async (name) => JSON.parse(await sandbox.kubectl(["get", "crd", name, "-ojson"]));
  const versions = () =>
    sandbox.kubectl([
      "get",
      "crd",
      ROLLOUTS,
      "stages.kargo.akuity.io",
      "-ojsonpath={.items[*].metadata.resourceVersion}",
    ]);

  async function upgradeTheirs(version) {
    for (const tool of TOOLS) {
      const chart = join(dir, tool);
      cpSync(inCorpus(tool, "crds"), join(chart, "files"), { recursive: true });
      mkdirSync(join(chart, "templates"), { recursive: true });
      writeFileSync(join(chart, "Chart.yaml"), `apiVersion: v2\nname: ${tool}\nversion: ${version}\n`);
      writeFileSync(
        join(chart, "templates/crds.yaml"),
        `{{ range $path, $_ := .Files.Glob "files/*" }}{{ $crd := $.Files.Get $path | fromYaml }}
{{ if eq ($crd.kind | default "") "CustomResourceDefinition" }}
{{ $_ := set $crd.metadata "labels" (dict "version" $.Chart.Version) }}
---
{{ toJson $crd }}
{{ end }}{{ end }}`,
      );
      await helm("upgrade", "--install", tool, chart);
    }
  }

  async function expectRelease(version) {
    await app.release(version);
    await app.expectStatus({ phase: "Healthy" });
  }

  beforeAll(async () => {
    const names = (await sandbox.kubectl(["get", "crd", "-oname"]))
      .split("\n")
      .filter((name) => /argoproj|kargo/.test(name));
    await sandbox.kubectl(["delete", ...names]);
    await upgradeTheirs("1.0.0");
    await sandbox.start("gateway");
    [app, project] = await Promise.all([
      App.deploy(sandbox, { canary: {} }, { replicas: 1 }),
      createProject(sandbox),
    ]);
  });

  test("our install leaves their CRDs alone, and their upgrade leaves us working", async () => {
    const before = await versions();
    // The sandbox's accounts become the release's, so that its services now run on the rights that the chart grants.
    await sandbox.kubectl([
      "delete",
      "validatingadmissionpolicies,validatingadmissionpolicybindings",
      "--all",
    ]);
    await ours("install", "--take-ownership", "--set=ibu.enabled=false");
    expect(await versions()).toBe(before);
    await upgradeTheirs("1.1.0");
    expect((await crd(ROLLOUTS)).metadata.labels.version).toBe("1.1.0");
    await expectRelease("v2");
  });

  test("a Stage promotes and verifies behind a stand-in for Kargo's webhooks", async () => {
    const judge = await blockingServer();
    await createStage(
      project,
      "test",
      { direct: true },
      { shard: "slipway", ...(await verifiedBy(project, judge.url)) },
    );
    await createStage(project, "prod", { stages: ["test"] }, { shard: "slipway" });
    await createStage(project, "kargos", { stages: ["prod"] }, { shard: "theirs" });
    await autoPromoteTo(project, "test");
    const webhooks = await standInForKargoWebhooks(sandbox);
    try {
      const probe = {
        apiVersion: "kargo.akuity.io/v1alpha1",
        kind: "Promotion",
        metadata: { name: "probe" },
        spec: { stage: "test", freight: "abcdefg" },
      };
      await eventually(() => project.kubectl(["create", "--dry-run=server", "-f-"], JSON.stringify(probe)));
      const freight = await createFreight(project, "1");
      await judge.answer(true);
      await project.expectToReach(Freight, freight, { status: { verifiedIn: { test: {} } } });
      await succeeded(project.slipway("stage", "promote", "prod", "--wait"));
      await project.expectToReach(Freight, freight, { status: { verifiedIn: { prod: {} } } });

      expect(webhooks.refused).toEqual([]);
      expect(webhooks.created.map(({ spec }) => spec.steps[0].uses)).toEqual([
        "compose-output",
        "compose-output",
      ]);
      const promotions = await project.list(Promotion);
      expect(promotions.map(({ status }) => status.phase)).toEqual(["Succeeded", "Succeeded"]);
      expect(webhooks.created.map(({ metadata }) => metadata.name)).not.toContain(
        promotions[0].metadata.name,
      );
      expect((await project.get(Stage, "kargos")).status).toBeUndefined();
    } finally {
      await webhooks.close();
    }
  });

  test("Kargo's garbage collector may delete a Promotion, and an account that is only named so may not", async () => {
    const [{ metadata }] = await promotionsTo(project, "prod");
    const deleting = (namespace) =>
      project.kubectl([
        "delete",
        "promotion",
        metadata.name,
        "--dry-run=server",
        `--as=system:serviceaccount:${namespace}:kargo-garbage-collector`,
      ]);
    await sandbox.kubectl(["create", "clusterrole", "collect", "--verb=get,delete", "--resource=promotions"]);
    await sandbox.kubectl([
      "create",
      "clusterrolebinding",
      "collect",
      "--clusterrole=collect",
      "--serviceaccount=kargo:kargo-garbage-collector",
    ]);
    await project.kubectl([
      "create",
      "rolebinding",
      "collect",
      "--clusterrole=collect",
      "--serviceaccount=shop:kargo-garbage-collector",
    ]);
    await eventually(() => deleting("kargo"));
    await eventually(() => expect(deleting("shop")).rejects.toThrow("needs the verb promote"));
  });

  test("a run that Kargo has made for Slipway's instance id is executed", async () => {
    const metrics = [
      { name: "up", successCondition: "result[0] == 1", provider: { prometheus: { query: "vector(1)" } } },
    ];
    const metadata = {
      name: "kargos.run",
      labels: { [INSTANCE_ID_LABEL]: "slipway", [KARGO.stage]: "kargos" },
    };
    await project.create(AnalysisRun, { metadata, spec: { metrics }, status: { phase: "" } });
    await project.expectToReach(AnalysisRun, metadata.name, { status: { phase: "Successful" } });
  });

  test("their CRDs can be adopted, upgraded by our chart, and given back, with every object kept", async () => {
    const [theirs, { metadata }] = [await crd(ROLLOUTS), await app.ns.get(Rollout, "web")];
    expect(await succeeded(cli("crds", "adopt", "argoproj.io", "--dry-run"))).toContain(
      `${ROLLOUTS}: adopted (dry run)`,
    );
    expect(await crd(ROLLOUTS)).toEqual(theirs);

    await succeeded(cli("crds", "adopt", "argoproj.io"));
    expect((await crd(ROLLOUTS)).spec).not.toEqual(theirs.spec);
    for (let times = 0; times < 2; times++) await ours("upgrade");
    expect(await helm("get", "manifest", "slipway", "-nslipway-system")).toContain(`name: ${ROLLOUTS}`);
    await expectRelease("v3");

    await succeeded(cli("crds", "adopt", "--back"));
    await ours("upgrade");
    expect(await crd(ROLLOUTS)).toMatchObject({
      spec: theirs.spec,
      metadata: { annotations: theirs.metadata.annotations },
    });
    await upgradeTheirs("1.2.0");
    await expectRelease("v4");
    expect((await app.ns.get(Rollout, "web")).metadata.uid).toBe(metadata.uid);
  });

  test("eject waits for our uninstall, which leaves their side working", async () => {
    const subscriptions = [{ image: { repoURL: "127.0.0.1:1/a", allowTags: "^v" } }];
    await project.create(Warehouse, {
      metadata: { name: "old" },
      spec: { shard: "theirs", interval: "5m", subscriptions },
    });
    await project.patch(Stage, "test", { metadata: { annotations: { "slipway/frozen": "sale" } } });
    expect(await cli("eject")).toMatchObject({ code: 1, stderr: expect.stringContaining("still running") });
    expect(await succeeded(cli("eject", "--dry-run"))).toContain(
      "validatingadmissionpolicy/slipway-promote: deleted (dry run)",
    );

    await sandbox.stop("gateway", "analysis", "traffic", "stages");
    const before = await versions();
    await ours("uninstall");
    expect(await versions()).toBe(before);
    const said = await succeeded(cli("eject"));
    for (const line of [
      "stage/prod: finalizer removed",
      "stage/prod: is given to Slipway",
      "slipway/frozen] is Slipway's own",
      "allowTags is an older spelling",
    ])
      expect(said).toContain(line);

    expect(await sandbox.kubectl(["get", "validatingadmissionpolicies", "-oname"])).toBe("");
    await project.kubectl(["delete", "stages,freight", "--all", "--timeout=30s"]);
    await app.release("v5");
    await upgradeTheirs("1.3.0");
  });
});
