import { expect, test } from "@jest/globals";
import { parse } from "yaml";
import { finderWith, searched } from "../../../clients/credentials/testing/finder.ts";
import { filesIn, link, workspaceWith } from "../../workspace/testing/tree.ts";
import { chart, configMap, serveCharts } from "../testing/charts.ts";
import { describeWithPrograms, render } from "../testing/programs.ts";

const build = (workspace, config = {}, context?) =>
  render(workspace, "kustomize-build", { path: "app", outPath: "out", ...config }, context);
const plugin = (kind, fields) => `{apiVersion: builtin, kind: ${kind}, metadata: {name: p}, ${fields}}`;

describeWithPrograms("kustomize-build", () => {
  const overlay = {
    "base/kustomization.yaml": "\uFEFFresources:\r\n- all.yaml\r\n",
    "base/all.yaml": `${configMap("a", '{text: "x\\n---\\ny"}')}---\napiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n`,
    "patch.yaml": configMap("a", "{patched: 'yes'}"),
    "plugins/kustomization.yaml": "resources: [prefix.yaml]",
    "plugins/prefix.yaml": plugin(
      "LabelTransformer",
      "labels: {a: b}, fieldSpecs: [{path: metadata/labels, create: true}]",
    ),
    "app/kustomization.yaml":
      "namespace: shop\nresources: [../base]\npatches: [{path: ../patch.yaml}]\ntransformers: [../plugins]",
  };

  test.each([
    [{}, ["namespace-shop.yaml", "shop-configmap-a.yaml"]],
    [{ outputFormat: "kustomize" }, ["v1_configmap_a.yaml", "v1_namespace_shop.yaml"]],
    [{ outPath: "out/all.yaml" }, ["all.yaml"]],
  ])("%j writes %j", async (config, names) => {
    const workspace = await workspaceWith(overlay);
    await build(workspace, config);
    const files = filesIn(workspace, "out");
    expect(Object.keys(files)).toEqual(names);
    expect(Object.values(files).join("")).toMatch(
      /patched: "yes"\n {2}text: \|-\n {4}x\n {4}---\n {4}y\n[^]*a: b/,
    );
  });

  test("resources that share a file name are both kept", async () => {
    const resource = (group) => `apiVersion: ${group}/v1\nkind: Gateway\nmetadata:\n  name: a\n`;
    const all = `${resource("a.io")}---\n${resource("b.io")}`;
    const workspace = await workspaceWith({
      "app/kustomization.yaml": "resources: [all.yaml]",
      "app/all.yaml": all,
    });
    await build(workspace);
    expect(filesIn(workspace, "out")).toEqual({ "gateway-a.yaml": all });
  });

  test("renders local charts, and pulls others with their password", async () => {
    const { url, findCredential } = await serveCharts();
    const workspace = await workspaceWith({
      ...chart("charts/web"),
      "charts/web/templates/kube.yaml": configMap("kube{{ .Capabilities.KubeVersion.Minor }}"),
      "app/kustomization.yaml": `helmGlobals: {chartHome: ../charts}\nhelmCharts:\n- {name: web, releaseName: r}\n- {name: db, repo: "${url}", version: 1.0.0, releaseName: r, valuesInline: {a: 1}}`,
    });
    await expect(build(workspace, {}, { findCredential: finderWith("helm") })).rejects.toThrow(
      url + searched("helm"),
    );
    await build(workspace, { plugin: { helm: { kubeVersion: "1.29.0" } } }, { findCredential });
    const files = filesIn(workspace, "out");
    expect(Object.keys(files)).toEqual([
      "configmap-kube29.yaml",
      "configmap-r-db.yaml",
      "configmap-r-web.yaml",
    ]);
    expect(parse(files["configmap-r-db.yaml"]).data).toEqual({ version: "1.0.0", values: '{"a":1}' });
  });

  test("checks a chart that it has pulled", async () => {
    const { url, findCredential } = await serveCharts({
      "db/values.schema.json": (dir) => `{"$ref": "file://${dir}/canary"}`,
    });
    const workspace = await workspaceWith({
      "app/kustomization.yaml": `helmCharts: [{name: db, repo: "${url}"}]`,
    });
    await expect(build(workspace, {}, { findCredential })).rejects.toThrow("leaves the working directory");
  });

  const OUTSIDE = "../../outside";
  const CANARY = `${OUTSIDE}/canary`;
  const generator = plugin("ConfigMapGenerator", `files: [${CANARY}]`);
  test.each([
    ...["resources", "bases", "components", "Resources", "reſources"].map((field) => [
      `${field}: [${OUTSIDE}]`,
      "leaves",
    ]),
    ...["crds", "configurations", "patchesStrategicMerge", "generators", "transformers", "validators"].map(
      (field) => [`${field}: [${CANARY}]`, "leaves"],
    ),
    ...["patches", "patchesJson6902", "replacements"].map((field) => [
      `${field}: [{path: ${CANARY}}]`,
      "leaves",
    ]),
    ...[
      `files: [key=${CANARY}]`,
      `envs: [${CANARY}]`,
      `env: ${CANARY}`,
      `<<: {files: [${CANARY}]}`,
      "files: [away/canary]",
    ].map((field) => [`secretGenerator: [{name: a, ${field}}]`, "leaves"]),
    [`openapi: {path: ${CANARY}}`, "leaves"],
    [(dir) => `resources: [${dir}/outside/canary]`, "leaves"],
    ["resources: [../middle]", "leaves"],
    [`generators: ["${generator}"]`, "leaves"],
    ["generators: [../plugins/generator.yaml]", "leaves"],
    ["generators: [../plugins]", "leaves"],
    ["generators: [../patched]", "not supported in a directory of plugins"],
    [`generators: ["${plugin("List", `items: [${generator}]`)}"]`, "not supported"],
    [`transformers: ["${plugin("PatchTransformer", "path: 010")}"]`, "must be in quotes"],
    ['generators: ["{apiVersion: a.io/v1, kind: Exec, metadata: {name: a}}"]', "Exec is not built into"],
    [`resources: [!!binary ${btoa(OUTSIDE)}]`, "tag"],
    [`# hidden\u2028resources: [${OUTSIDE}]`, "line separator"],
    [`# hidden\rresources: [${OUTSIDE}]`, "leaves"],
    ["future: a", "the field future is not supported"],
    [(dir) => `resources: ["file://${dir}/outside"]`, "a repository's URL must be"],
    [(dir) => `crds: ["file://${dir}/outside/canary"]`, "must be an http or https URL"],
    ["configMapGenerator: [{name: a, files: [http://127.0.0.1:1/a]}]", "not supported in this field"],
    [`{helmGlobals: {chartHome: ${OUTSIDE}}, helmCharts: [{name: db}]}`, "leaves"],
    ["{helmGlobals: {configHome: home}, helmCharts: [{name: web}]}", "configHome"],
    [`helmCharts: [{name: ../${OUTSIDE}/db}]`, "not a chart's name"],
    [`helmCharts: [{name: web, valuesFile: ${CANARY}}]`, "leaves"],
    [`helmCharts: [{name: web, additionalValuesFiles: [${CANARY}]}]`, "leaves"],
    ['helmCharts: [{name: web, additionalValuesFiles: ["a,b"]}]', "comma"],
    [`helmCharts: [{name: web, releaseName: --output-dir=${OUTSIDE}}]`, "dash"],
    ["helmCharts: [{name: web, Name: linked}]", "more than once"],
    ["helmCharts: [{name: linked}]", "leaves"],
    [`generators: ["${plugin("HelmChartInflationGenerator", "name: linked")}"]`, "leaves"],
    ["helmChartInflationGenerator: [{chartName: linked}]", "not supported"],
    ["resources: [slash.yaml]", "file's name"],
    ["resources: [trap.yaml]", "leaves"],
  ])("refuses %j", async (kustomization, why) => {
    const workspace = await workspaceWith({
      "../outside/canary": configMap("canary"),
      "../outside/kustomization.yaml": "resources: [canary]",
      ...chart("../outside/db"),
      ...chart("app/charts/web"),
      ...chart("app/charts/linked"),
      "app/charts/linked/canary": link(`../../${CANARY}`),
      "app/away": link(OUTSIDE),
      "app/8": link(CANARY),
      "app/slash.yaml": configMap(`/../${CANARY}`),
      "app/trap.yaml": configMap("trap"),
      "out/configmap-trap.yaml": link(CANARY),
      "middle/kustomization.yml": `resources: [../app, ${OUTSIDE}]`,
      "plugins/kustomization.yaml": "resources: [generator.yaml]",
      "plugins/generator.yaml": generator,
      "patched/kustomization.yaml": "patches: []",
      "app/kustomization.yaml": kustomization,
    });
    const before = filesIn(workspace, "..");
    await expect(build(workspace)).rejects.toThrow(why);
    expect(filesIn(workspace, "..")).toEqual(before);
  });
});
