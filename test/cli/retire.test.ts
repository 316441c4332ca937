// The two halves of `slipway retire`, with Helm and a chart that is built as Kargo's is. The command itself acts on the
// whole cluster, so it is in test/peers/kargo-moves.test.ts.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "@jest/globals";
import { AnalysisTemplate, ConfigMap, KARGO, Namespace, Secret } from "@slipway/resources";
import { stringify } from "yaml";
import { FINALIZED_BY_KARGO, removeFinalizers } from "../../packages/cli/src/migration/finalizers.ts";
import { keepNeeded } from "../../packages/cli/src/migration/keep.ts";
import { describeWithSandbox, launch, shared, succeeded } from "../support/index.ts";

/** Makes each change, and lists it. */
function recordingSteps() {
  const changes = [];
  return { client: shared.client, changes, change: (what, make) => make().then(() => changes.push(what)) };
}

async function installTool(moreLabels = {}, driver = "secret") {
  const [ns, project] = await Promise.all([shared.namespace(), shared.namespace()]);
  const [folder, home] = [join(shared.dir, ns.name), `${ns.name}-shared`];
  const labels = { "app.kubernetes.io/name": ns.name, ...moreLabels };
  const finalizers = [KARGO.finalizer];
  const objects = [
    { kind: "Namespace", metadata: { name: home, labels } },
    { kind: "ServiceAccount", metadata: { name: "controller", finalizers } },
    { kind: "ConfigMap", metadata: { name: "controller" } },
    { kind: "ConfigMap", metadata: { name: "notifications", labels, annotations: null } },
    { kind: "ConfigMap", metadata: { name: "region", namespace: project.name } },
    {
      apiVersion: "argoproj.io/v1alpha1",
      kind: "AnalysisTemplate",
      metadata: { name: "smoke" },
      spec: { metrics: [{ name: "ok", provider: { web: { url: "http://127.0.0.1:1" } } }] },
    },
    { kind: "Secret", metadata: { name: "extra", labels: { [KARGO.credentialType]: "git" } } },
    { apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRole", metadata: { name: ns.name, labels } },
  ];
  mkdirSync(join(folder, "chart/templates"), { recursive: true });
  writeFileSync(
    join(folder, "chart/Chart.yaml"),
    stringify({ apiVersion: "v2", name: "tool", version: "1.0.0" }),
  );
  const documents = objects.map((each) => stringify({ apiVersion: "v1", ...each }));
  writeFileSync(join(folder, "chart/templates/all.yaml"), documents.join("---\n"));

  const env = { ...shared.env, HOME: folder, HELM_DRIVER: driver };
  const helm = (...args) => succeeded(launch("helm", [...args, "--namespace", ns.name], { env }).finished);
  await helm("install", "tool", join(folder, "chart"));
  await helm("upgrade", "tool", join(folder, "chart"));
  const chart = { name: ns.name, group: "tool.test", settings: [[ConfigMap, "notifications"]] };
  return { ns, project, home, helm, chart };
}

describeWithSandbox("retiring a tool", () => {
  test.each(["secret", "configmap"])(
    "Helm's %s driver keeps what is needed, and nothing sticks",
    async (driver) => {
      const { ns, project, home, helm, chart } = await installTool({}, driver);
      await keepNeeded(chart, recordingSteps());
      const again = recordingSteps();
      await keepNeeded(chart, again);
      expect(again.changes).toEqual([]);

      await helm("uninstall", "tool");
      await keepNeeded(chart, again);
      await removeFinalizers(
        FINALIZED_BY_KARGO,
        (_name, { metadata }) => metadata.namespace === ns.name,
        again,
      );
      expect(again.changes).toEqual([`${ns.name}: serviceaccount/controller: finalizer removed`]);
      expect(await ns.get(Namespace, home)).toMatchObject({
        metadata: { annotations: { "argocd.argoproj.io/sync-options": "Prune=false,Delete=false" } },
        status: { phase: "Active" },
      });
      const left = [
        await ns.get(Secret, "extra"),
        await ns.get(ConfigMap, "notifications"),
        await ns.get(AnalysisTemplate, "smoke"),
        await project.get(ConfigMap, "region"),
        await ns.get(ConfigMap, "controller"),
      ];
      expect(left.map(Boolean)).toEqual([true, true, true, true, false]);
    },
  );

  /** Settings with the tool's name for them, which say that they belong to the release `shop` in `releaseIn`. */
  async function createLookAlike(ns, labels, releaseIn, record) {
    const annotations = {
      "meta.helm.sh/release-name": "shop",
      "meta.helm.sh/release-namespace": releaseIn.name,
    };
    await ns.create(ConfigMap, { metadata: { name: ns.name, labels, annotations } });
    await releaseIn.create(Secret, {
      metadata: { name: "sh.helm.release.v1.shop.v1", labels: { owner: "helm", name: "shop", version: "1" } },
      stringData: { release: gzipSync(record).toString("base64") },
    });
    return { name: ns.name, group: "tool.test", settings: [[ConfigMap, ns.name]] };
  }
  const SHOP = JSON.stringify({
    manifest: stringify({ apiVersion: "v1", kind: "Namespace", metadata: { name: "shop" } }),
  });

  test("a team's own settings, and its release, are left alone", async () => {
    const [ns, steps] = [await shared.namespace(), recordingSteps()];
    await keepNeeded(await createLookAlike(ns, {}, ns, SHOP), steps);
    expect(steps.changes).toEqual([]);
  });

  test("an annotation cannot have a release in another namespace changed", async () => {
    const [ns, other, steps] = [await shared.namespace(), await shared.namespace(), recordingSteps()];
    await keepNeeded(await createLookAlike(ns, { "app.kubernetes.io/name": ns.name }, other, SHOP), steps);
    expect(steps.changes).toEqual([`${ns.name}: configmap/${ns.name}: marked to be kept`]);
  });

  test("a damaged record is named, and not quoted", async () => {
    const ns = await shared.namespace();
    const chart = await createLookAlike(
      ns,
      { "app.kubernetes.io/name": ns.name },
      ns,
      '{"password": hunter2}',
    );
    await expect(keepNeeded(chart, recordingSteps())).rejects.toThrow(
      new Error(`${ns.name}: secret/sh.helm.release.v1.shop.v1 is not a readable record of a Helm release`),
    );
  });

  test("a release that Flux manages is refused, with what it would delete", async () => {
    const { home, chart } = await installTool({ "helm.toolkit.fluxcd.io/name": "tool" });
    await expect(keepNeeded(chart, recordingSteps())).rejects.toThrow(`would delete namespace/${home}`);
  });
});
