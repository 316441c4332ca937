import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { run } from "@slipway/programs";
import { parse } from "yaml";
import { finderWith, searched, USED } from "../../../clients/credentials/testing/finder.ts";
import { filesIn, link, workspaceWith } from "../../workspace/testing/tree.ts";
import { archive, chart, configMap, serveCharts } from "../testing/charts.ts";
import { describeWithPrograms, render } from "../testing/programs.ts";
import { valueArguments } from "./values.ts";

const template = (workspace, config = {}, context?) =>
  render(workspace, "helm-template", { path: "app", outPath: "out", releaseName: "r", ...config }, context);
const dependingOn = (repository, name = "db") =>
  chart("app", {
    more: `dependencies:\n- name: ${name}\n  repository: ${repository}\n  version: 1.0.0 # pinned\n`,
  });

test("no text of a value is in an argument", () => {
  const values = [
    { key: "a", value: "hush" },
    { key: "b", value: "{hush}" },
    { key: "c", value: "hush", literal: true },
  ];
  expect(valueArguments(values).args.join(" ")).not.toContain("hush");
});

describeWithPrograms("helm-template", () => {
  const full = {
    ...chart("app"),
    "app/templates/two.yaml": `${configMap("a")}---\napiVersion: a.io/v1\nkind: B\nmetadata: {name: c, namespace: {{ .Release.Namespace }} }\n`,
    "app/templates/test.yaml": configMap("test\n  annotations: {helm.sh/hook: test}"),
    "app/crds/crd.yaml": configMap("crd"),
  };

  test("lays files out as helm does", async () => {
    const workspace = await workspaceWith(full);
    await template(workspace, { includeCRDs: true, useReleaseName: true });
    const args = "template r app -n shop --include-crds --release-name --output-dir expected".split(" ");
    await run("helm", args, { cwd: workspace.root, env: { HOME: workspace.privateDir } });
    expect(Object.keys(filesIn(workspace, "out"))).toHaveLength(4);
    const trimmed = (dir) =>
      Object.entries(filesIn(workspace, dir)).map(([path, text]) => [path, text.trimEnd()]);
    expect(trimmed("out")).toEqual(trimmed("expected"));
  });

  test("the flat layout has a file for each resource", async () => {
    const workspace = await workspaceWith(full);
    await template(workspace, { outLayout: "flat", namespace: "shop", skipTests: true });
    expect(Object.keys(filesIn(workspace, "out"))).toEqual([
      "a_io-b-shop-c.yaml",
      "configmap-a.yaml",
      "configmap-r-app.yaml",
    ]);
  });

  test("renders an archive to one file, for the cluster that is described", async () => {
    const about = configMap(
      '{{ .Capabilities.KubeVersion.Minor }}-{{ .Capabilities.APIVersions.Has "a.io/v1" }}',
    );
    const workspace = await workspaceWith({
      "app.tgz": await archive({ ...full, "app/templates/about.yaml": about }),
    });
    await template(workspace, {
      path: "app.tgz",
      outPath: "out/all.yml",
      kubeVersion: "1.29.0",
      apiVersions: ["a.io/v1"],
      disableHooks: true,
    });
    const text = filesIn(workspace, "out")["all.yml"];
    expect(text).toContain("name: 29-true");
    expect(text).not.toContain("helm.sh/hook");
  });

  test("values come from files and then from setValues", async () => {
    const workspace = await workspaceWith({
      ...chart("app"),
      "-v.yaml": "\uFEFFlist: [{a: 1}]\r\nold: [1, 2, 3]\r\n",
    });
    const values = {
      "list[0].b": "x",
      n: "3",
      on: "true",
      tag: "1.10",
      zero: "007",
      "a\\.b": "c,d=e",
      old: "{x,2}",
      dash: "--debug",
      empty: "",
    };
    await template(workspace, {
      valuesFiles: ["-v.yaml", "gone.yaml"],
      ignoreMissingValueFiles: true,
      setValues: [
        ...Object.entries(values).map(([key, value]) => ({ key, value })),
        { key: "text", value: "3", literal: true },
      ],
    });
    expect(JSON.parse(parse(filesIn(workspace, "out")["app/templates/map.yaml"]).data.values)).toEqual({
      list: [{ a: 1, b: "x" }],
      n: 3,
      on: true,
      tag: "1.10",
      zero: "007",
      "a.b": "c,d=e",
      old: ["x", 2],
      dash: "--debug",
      empty: "",
      text: "3",
    });
  });

  test("builds a local dependency, and follows links that stay inside", async () => {
    const workspace = await workspaceWith({
      ...dependingOn("file://../db"),
      ...chart("db"),
      "shared.yaml": configMap("shared"),
      "app/templates/shared.yaml": link("../../shared.yaml"),
    });
    await template(workspace, { buildDependencies: true });
    expect(Object.keys(filesIn(workspace, "out/app"))).toEqual([
      "charts/db/templates/map.yaml",
      "templates/map.yaml",
      "templates/shared.yaml",
    ]);
  });

  const build = { buildDependencies: true };
  const schema = (dir) => JSON.stringify({ $ref: `file://${dir}/outside/canary` });
  test.each([
    ["a chart outside", {}, { path: "../outside/db" }, "leaves"],
    ["a linked file", { "app/canary": link("../../outside/canary") }, {}, "leaves"],
    ["a link behind a link", { "app/a": link("../b"), "b/c": link("../../outside") }, {}, "leaves"],
    ["a loop of links", { "app/a": link(".") }, {}, "loop"],
    ["a values file outside", {}, { valuesFiles: ["../outside/canary"] }, "leaves"],
    ["a values URL", {}, { valuesFiles: ["http://127.0.0.1:1/v"], ignoreMissingValueFiles: true }, "URL"],
    ["two values files in one", { "a,b": "" }, { valuesFiles: ["a,b"] }, "comma"],
    [
      "a key that names a file",
      {},
      { setValues: [{ key: "a=../../outside/canary,b", value: "x" }] },
      "before each",
    ],
    ["a flag as the release", {}, { releaseName: "--output-dir=../../outside" }, "lower-case"],
    ["a dependency outside", dependingOn("file://../../outside/db"), build, "leaves"],
    [
      "an absolute dependency",
      {
        "app/requirements.yaml": (dir) =>
          `Dependencies: [{name: db, version: 1.0.0, repository: "file://${dir}/outside/db"}]`,
      },
      build,
      "leaves",
    ],
    [
      "a locked dependency outside",
      { "app/Chart.lock": "dependencies: [{name: db, repository: file://../../outside/db}]" },
      build,
      "leaves",
    ],
    [
      "a dependency's link",
      { ...dependingOn("file://../db"), ...chart("db"), "db/x": link("../../outside/canary") },
      build,
      "leaves",
    ],
    ["a dependency's name", dependingOn('""', "../../../outside/db"), build, "not a chart's name"],
    ["a downloader plugin", dependingOn("s3://bucket"), build, "not an http"],
    ["a lock that links outside", { "app/Chart.lock": link("../../outside/new") }, build, "leaves"],
    ["a schema's reference", { "app/values.schema.json": schema }, {}, "leaves"],
    [
      "a link at the output",
      { "out/app/templates/map.yaml": link("../../../../outside/canary") },
      {},
      "leaves",
    ],
    [
      "a forged source",
      { "app/crds/a.yaml": "---\n# Source: ../../outside/canary\na: 2" },
      { includeCRDs: true },
      "leaves",
    ],
    [
      "a resource's name",
      { "app/templates/a.yaml": configMap("/../../../outside/canary") },
      { outLayout: "flat" },
      "file's name",
    ],
  ])("refuses %s", async (_name, files, config, why) => {
    const workspace = await workspaceWith({
      "../outside/canary": "{}",
      ...chart("../outside/db"),
      ...chart("app"),
      ...files,
    });
    const before = filesIn(workspace, "../outside");
    await expect(template(workspace, config)).rejects.toThrow(why);
    expect(filesIn(workspace, "../outside")).toEqual(before);
  });

  test("refuses a schema's reference in an archive in an archive", async () => {
    const inner = await archive({ ...chart("db"), "db/values.schema.json": schema });
    const workspace = await workspaceWith({
      app: await archive({ ...chart("app"), "app/charts/db.tgz": inner }),
    });
    await expect(template(workspace)).rejects.toThrow("db/values.schema.json: $ref");
  });
});

describeWithPrograms("helm-update-chart", () => {
  test("sets a version and locks it, with a password that is not left behind", async () => {
    const { url, findCredential } = await serveCharts();
    const files = dependingOn(url);
    const workspace = await workspaceWith(files);
    const update = (version, context?) =>
      render(
        workspace,
        "helm-update-chart",
        { path: "app", charts: [{ repository: url, name: "db", version }] },
        context,
      );

    await expect(update("1.0.0", { findCredential: finderWith("helm") })).rejects.toThrow(
      url + searched("helm"),
    );
    const wrong = finderWith("helm", { repoURL: url, username: "robot", password: "wrong" });
    await expect(update("1.0.0", { findCredential: wrong })).rejects.toThrow(url + USED);
    await update("1.0.0", { findCredential });
    const { output } = await update("1.1.0", { findCredential });
    expect(output).toEqual({ commitMessage: "Updated chart dependencies for app\n\n- db: 1.0.0 -> 1.1.0" });
    const updated = filesIn(workspace, "app");
    expect(updated["Chart.yaml"]).toBe(files["app/Chart.yaml"].replace("1.0.0 #", "1.1.0 #"));
    expect(readdirSync(join(workspace.root, "app/charts"))).toEqual(["db-1.1.0.tgz"]);
    expect(readdirSync(workspace.privateDir)).toEqual([]);

    await update("1.1.0", { findCredential });
    expect(filesIn(workspace, "app")).toEqual(updated);

    const clone = await workspaceWith({
      ...files,
      "app/Chart.yaml": updated["Chart.yaml"],
      "app/Chart.lock": updated["Chart.lock"],
    });
    await template(clone, { buildDependencies: true }, { findCredential });
    expect(filesIn(clone, "out")["app/charts/db/templates/map.yaml"]).toContain('"1.1.0"');
  });

  test.each([
    ["file://../db", "no dependency db from"],
    ["file://../../outside/db", "leaves the working directory"],
  ])("refuses a chart that depends on %s", async (repository, why) => {
    const workspace = await workspaceWith({ ...dependingOn(repository), ...chart("../outside/db") });
    const charts = [{ repository: "file://../../outside/db", name: "db", version: "1.0.0" }];
    await expect(render(workspace, "helm-update-chart", { path: "app", charts })).rejects.toThrow(why);
  });
});
