import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { startRegistry } from "@slipway/sandbox/servers/registry";
import { finderWith, searched, USED } from "../../../clients/credentials/testing/finder.ts";
import { NO_CREDENTIAL } from "../../../clients/credentials/testing/none.ts";
import { filesIn, workspaceWith } from "../../workspace/testing/tree.ts";
import { archive, chart } from "../testing/charts.ts";
import { describeWithPrograms, render } from "../testing/programs.ts";

describeWithPrograms("a chart in a private OCI registry", () => {
  const login = { username: "robot", password: "pass: word" };
  let registry;
  beforeAll(async () => {
    registry = await startRegistry({ login });
    for (const name of ["db", "theirs"])
      await registry.repository(`charts/${name}`).pushChart("1.0.0", await archive(chart(name)));
  });
  afterAll(() => registry?.close());

  test("a shared credential for one chart does not fetch another from its registry", async () => {
    const url = `oci://${registry.host}/charts`;
    const dependencies = ["theirs", "db"].map((name) => ({ name, version: "1.0.0", repository: url }));
    const workspace = await workspaceWith(
      chart("app", { more: `dependencies: ${JSON.stringify(dependencies)}` }),
    );
    const config = { path: "app", outPath: "out/all.yaml", releaseName: "r", buildDependencies: true };
    const sharedFor = (pattern) => ({
      findCredential: async (_type, repoURL) =>
        pattern.test(repoURL) ? { kind: "password", ...login, isShared: true } : NO_CREDENTIAL,
    });
    await expect(render(workspace, "helm-template", config, sharedFor(/db$/))).rejects.toThrow(
      /charts\/theirs: .* wants credentials/,
    );
    await render(workspace, "helm-template", config, sharedFor(/charts/));
    expect(filesIn(workspace, "out")["all.yaml"]).toContain("name: r-theirs");
  });

  test.each([
    ["helm-template", { releaseName: "r", buildDependencies: true }],
    ["kustomize-build", {}],
  ])("%s needs its credential", async (uses, more) => {
    const url = `oci://${registry.host}/charts`;
    const workspace = await workspaceWith({
      ...chart("app", { more: `dependencies: [{name: db, version: 1.0.0, repository: "${url}"}]` }),
      "app/kustomization.yaml": `helmCharts: [{name: db, version: 1.0.0, repo: "${url}", releaseName: r}]`,
    });
    const config = { path: "app", outPath: "out/all.yaml", ...more };
    const renderWith = (data?) =>
      render(workspace, uses, config, {
        findCredential: finderWith("helm", data && { repoURL: `${url}/db`, ...data }),
      });
    await expect(renderWith()).rejects.toThrow(`${url}/db${searched("helm")}`);
    await expect(renderWith({ ...login, password: "wrong" })).rejects.toThrow(`${url}/db${USED}`);
    await renderWith(login);
    expect(filesIn(workspace, "out")["all.yaml"]).toContain("name: r-db");
  });
});
