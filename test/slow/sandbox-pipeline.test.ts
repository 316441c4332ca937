import { expect, test } from "@jest/globals";
import { GitRepository } from "@slipway/sandbox/servers/git-repository";
import { describeWithSandbox, ownSandbox, without } from "../support/index.ts";

describeWithSandbox("slipway sandbox up --pipeline", () => {
  const sandbox = ownSandbox(["--pipeline", ...without("gateway", "analysis", "traffic", "stages", "ibu")]);
  const urls = () => ({
    tags: `http://${sandbox.env.REGISTRY}/v2/checkout/tags/list`,
    refs: `${sandbox.env.GIT_REPO}/info/refs?service=git-upload-pack`,
  });

  async function readWithLogin(url: string) {
    const login = btoa(`${sandbox.env.PIPELINE_USERNAME}:${sandbox.env.PIPELINE_PASSWORD}`);
    return (await fetch(url, { headers: { authorization: `Basic ${login}` } })).text();
  }

  test("the registry and the git server require the password", async () => {
    for (const url of Object.values(urls())) expect((await fetch(url)).status).toBe(401);
  });

  test("images and commits outlive a restart", async () => {
    await sandbox.command("push", "checkout:1.0.0");
    const repository = new GitRepository(sandbox.env.GIT_REPO!, `${sandbox.dir}/state/data/git/config.git`);
    const commit = await repository.commit({ "README.md": "kept" });

    await sandbox.kill("registry", "git", "argo-cd");
    await sandbox.start("registry", "git", "argo-cd");
    expect(JSON.parse(await readWithLogin(urls().tags)).tags).toEqual(["1.0.0"]);
    expect(await readWithLogin(urls().refs)).toContain(commit);
  });

  test("down stops them too", async () => {
    await sandbox.command("down");
    for (const name of ["registry", "git", "argo-cd"]) expect(sandbox.process(name).pid).toBeUndefined();
  });
});
