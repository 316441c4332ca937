// The two halves of `slipway retire`, with Helm and a chart that is built as Kargo's is. The command itself acts on the
// whole cluster, so it is in test/peers/kargo-moves.test.ts.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { ConfigMap, KARGO, Namespace, Secret } from "@slipway/resources";
import { stringify } from "yaml";
import { FINALIZED_BY_KARGO, removeFinalizers } from "../../packages/cli/src/migration/finalizers.ts";
import { keepNeeded } from "../../packages/cli/src/migration/keep.ts";
import { describeWithSandbox, launch, shared, succeeded } from "../support/index.ts";

/** Makes each change, and lists it. */
function recordingSteps() {
  const changes = [];
  return { client: shared.client, changes, change: (what, make) => make().then(() => changes.push(what)) };
}

async function installTool(moreLabels = {}) {
  const ns = await shared.namespace();
  const [folder, home] = [join(shared.dir, ns.name), `${ns.name}-shared`];
  const labels = { "app.kubernetes.io/name": ns.name, ...moreLabels };
  const finalizers = [KARGO.finalizer];
  const objects = [
    { kind: "Namespace", metadata: { name: home, labels } },
    { kind: "ServiceAccount", metadata: { name: "controller", finalizers } },
    { kind: "ConfigMap", metadata: { name: "controller" } },
    { kind: "ConfigMap", metadata: { name: "notifications", annotations: null } },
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

  const env = { ...shared.env, HOME: folder };
  const helm = (...args) => succeeded(launch("helm", [...args, "--namespace", ns.name], { env }).finished);
  await helm("install", "tool", join(folder, "chart"));
  const chart = { name: ns.name, group: "tool.test", settings: [[ConfigMap, "notifications"]] };
  return { ns, home, helm, chart };
}

describeWithSandbox("retiring a tool", () => {
  test("its uninstall keeps the shared namespace and the settings, and nothing stays stuck", async () => {
    const { ns, home, helm, chart } = await installTool();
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
      await ns.get(ConfigMap, "controller"),
    ];
    expect(left.map(Boolean)).toEqual([true, true, false]);
  });

  test("a release that Flux manages is refused, with what it would delete", async () => {
    const { home, chart } = await installTool({ "helm.toolkit.fluxcd.io/name": "tool" });
    await expect(keepNeeded(chart, recordingSteps())).rejects.toThrow(`would delete namespace/${home}`);
  });
});
