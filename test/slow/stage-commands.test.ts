import { readdirSync, writeFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { Freight, KARGO, Promotion, RoleBinding, Secret, Stage, Warehouse } from "@slipway/resources";
import { startGitServer } from "@slipway/sandbox/servers/git";
import { startRegistry } from "@slipway/sandbox/servers/registry";
import { tempDir } from "../../packages/sandbox/src/testing/temp-dir.ts";
import { serveHttp } from "../support/http.ts";
import { createProject, describeWithSandbox, eventually, shared, succeeded } from "../support/index.ts";
import { slipway } from "../support/process.ts";
import {
  blockingServer,
  createFreight,
  createStage,
  expectReady,
  IMAGE,
  promote,
  promotionsTo,
  running,
  verifiedBy,
} from "../support/stages.ts";

const login = { username: "robot", password: "right-horse-battery" };
const inTempDir = tempDir();
const failing = (code, text) => ({ code, stderr: expect.stringContaining(text) });
const withInput = (ns, input, ...args) => slipway([...args, "-n", ns.name], { env: shared.env, input });

describeWithSandbox("the commands on a pipeline", () => {
  let registry, git;
  beforeAll(async () => {
    [registry, git] = await Promise.all([startRegistry({ login }), startGitServer({ anonymous: true })]);
  });
  afterAll(() => Promise.all([registry?.close(), git?.close()]));

  test("status follows a release to its verdict", async () => {
    const [ns, judge] = await Promise.all([createProject(shared), blockingServer()]);
    await createStage(ns, "test", { direct: true }, await verifiedBy(ns, judge.url));
    const [one, two] = await Promise.all([createFreight(ns, "1"), createFreight(ns, "2")]);
    expect(await ns.slipway("status", "stage/test", "--timeout", "3s")).toMatchObject(
      failing(3, "nothing has been promoted yet"),
    );
    expect(await ns.slipway("status", "stage/tset")).toMatchObject(failing(1, 'no Stage "tset"'));

    const ofSecond = ns.slipway("status", "stage", "test", "--tag", "2");
    await promote(ns, "a", "test", one);
    await judge.asked();
    expect(await succeeded(ns.slipway("status", "stage/test", "--watch=false"))).toMatch(
      /Waiting .*shop:1.* running/,
    );
    await judge.answer(true);
    expect(await succeeded(ns.slipway("status", "stage/test"))).toMatch(/Verified .*shop:1/);

    await promote(ns, "b", "test", two);
    await judge.answer(false);
    expect(await ofSecond).toMatchObject(failing(2, "the verification ended Failed"));
    await succeeded(ns.slipway("stage", "reverify", "test"));
    const again = ns.slipway("status", "stage/test", "-o", "json");
    await judge.answer(true);
    expect(JSON.parse(await succeeded(again))).toMatchObject({
      verdict: "Verified",
      promotion: { name: "b" },
    });
  });

  test("a credential is added, and Freight is found, made, listed and deleted", async () => {
    const [ns, images] = [await createProject(shared), registry.repository("shop/web")];
    const annotations = { "org.opencontainers.image.revision": "4f2a9c1d" };
    await images.pushImage("1.0.0", { annotations });
    await images.pushChart("1.0.1");
    for (const tag of ["1.1.0", "1.2.0"]) await images.pushImage(tag);
    await ns.create(Warehouse, {
      metadata: { name: "app" },
      spec: { subscriptions: [{ image: { repoURL: images.name } }] },
    });
    await createStage(ns, "test");
    const add = [
      "credential",
      "add",
      "web",
      "--type=image",
      "--repo-url",
      images.name,
      "--username=robot",
      "--password-stdin",
    ];
    await succeeded(withInput(ns, "wrong\n", ...add));
    expect(await ns.slipway("warehouse", "refresh", "app", "--wait")).toMatchObject(
      failing(2, "warehouse/app: "),
    );
    expect(await withInput(ns, login.password, ...add)).toMatchObject(failing(1, "already exists"));
    await succeeded(withInput(ns, `\uFEFF${login.password}\r\n`, ...add, "--replace"));
    await succeeded(ns.slipway("warehouse", "refresh", "app", "--wait", "--timeout", "1m"));
    await succeeded(ns.slipway("stage", "promote", "test", "1.2.0", "--wait-verified"));

    const create = (...args) => ns.slipway("freight", "create", "app", ...args);
    expect(await succeeded(create("1.0.0", "--alias", "hotfix"))).toBe("freight/hotfix created: web:1.0.0\n");
    expect(await succeeded(create("web=1.0.0"))).toBe("freight/hotfix exists already: web:1.0.0\n");
    expect(await create("1.1.0", "--alias", "hotfix")).toMatchObject(failing(1, 'has the alias "hotfix"'));
    expect(await create("1.0.1")).toMatchObject(failing(1, "is not a container image"));
    expect(await create("9.9.9")).toMatchObject(failing(1, 'has not discovered "9.9.9"'));
    expect((await succeeded(ns.slipway("freight", "list"))).split("\n")).toEqual([
      expect.stringMatching(/^FREIGHT +CONTENTS .* WAREHOUSE$/),
      expect.stringMatching(/^hotfix +web:1.0.0 .* test +app$/),
      expect.stringMatching(/ web:1.2.0 +\w+ +test +test +- +app$/),
      "",
    ]);
    expect(await succeeded(ns.slipway("promotion", "list"))).toMatch(
      /\ntest\.\S+ +test +✓ Succeeded +\S+ +web:1.2.0 +\w\S+ +\w+\n$/,
    );

    expect(await ns.slipway("freight", "delete", "--tag", "1.2.0")).toMatchObject(
      failing(1, 'is in Stage "test"'),
    );
    await succeeded(ns.slipway("freight", "delete", "--commit", "4f2a9c1"));
    expect(await ns.list(Freight)).toHaveLength(1);
    expect(await ns.slipway("get", "freight")).toMatchObject({
      stderr: "error: get is for Rollouts. Run: slipway freight list\n",
    });
    expect(await ns.slipway("promote", "web")).toMatchObject(failing(1, 'no Rollout "web"'));
  });

  test("a refresh is waited for, though another request takes its place", async () => {
    const ns = await createProject(shared);
    let release;
    const released = new Promise((resolve) => (release = resolve));
    const index = JSON.stringify({ entries: { web: [{ version: "1.0.0" }] } });
    const host = await serveHttp((_request, response) => void released.then(() => response.end(index)));
    await ns.create(Warehouse, {
      metadata: { name: "app" },
      spec: { interval: "1h", subscriptions: [{ chart: { repoURL: host.url, name: "web" } }] },
    });
    const waiting = ns.slipway("warehouse", "refresh", "app", "--wait", "--timeout", "1m");
    await ns.expectToReach(Warehouse, "app", {
      metadata: { annotations: { [KARGO.refresh]: expect.any(String) } },
    });
    await ns.patch(Warehouse, "app", { metadata: { annotations: { [KARGO.refresh]: "webhook" } } });
    release();
    await succeeded(waiting);
    expect(await ns.list(Freight)).toHaveLength(1);
  });

  test("an SSH key that was saved on Windows is stored as ssh reads it", async () => {
    const ns = await createProject(shared);
    writeFileSync(inTempDir("key"), "\uFEFFfirst\r\nlast");
    await succeeded(
      ns.slipway(
        "credential",
        "add",
        "config",
        "--repo-url=git@git.test:shop/config.git",
        "--ssh-key-file",
        inTempDir("key"),
      ),
    );
    const { metadata, data } = await ns.get(Secret, "config");
    expect([metadata.labels, atob(data.sshPrivateKey)]).toEqual([
      { [KARGO.credentialType]: "git" },
      "first\nlast\n",
    ]);
  });

  test("Freight goes to every Stage downstream, or to none", async () => {
    const ns = await createProject(shared);
    const below = { stages: ["test"] };
    await Promise.all([
      createStage(ns, "test"),
      createStage(ns, "eu", below),
      createStage(ns, "us", { ...below, requiredSoakTime: "1h" }),
    ]);
    await promote(ns, "first", "test", await createFreight(ns, "1"));
    await expectReady(ns, "test", "Verified");
    for (const [stage, user] of [
      ["test", "ci"],
      ["eu", "ci"],
      ["eu", "other"],
      ["eu", "ci"],
    ])
      await succeeded(ns.slipway("stage", "grant", stage, "--to-user", user));
    expect((await ns.get(RoleBinding, "promote-eu")).subjects.map(({ name }) => name)).toEqual([
      "ci",
      "other",
    ]);

    const downstream = (...args) =>
      ns.slipway("stage", "promote", "test", "--downstream", "--request-id=7", ...args);
    expect(await downstream()).toMatchObject(failing(1, 'is not available to Stage "us"'));
    await succeeded(ns.slipway("stage", "approve", "us", "--tag", "1"));
    expect(await downstream("--as", "ci")).toMatchObject(failing(1, "us"));
    expect(await promotionsTo(ns, "eu")).toEqual([]);

    expect((await succeeded(downstream("--wait-verified"))).match(/Verified .* in \w+/g)).toHaveLength(2);
    await promote(ns, "second", "test", await createFreight(ns, "2"));
    await succeeded(ns.slipway("status", "stage/test", "--tag", "2"));
    await succeeded(downstream());
    expect(await ns.list(Promotion)).toHaveLength(4);
  });

  test("why tells of the Freight that the Stage upstream is about to take", async () => {
    const ns = await createProject(shared);
    await Promise.all([
      createStage(ns, "dev"),
      createStage(ns, "test", { stages: ["dev"] }),
      createStage(ns, "prod", { stages: ["test"] }),
    ]);
    const older = await createFreight(ns, "1");
    await ns.patch(Freight, older, { discoveredAt: "2020-01-01T00:00:00Z", alias: "older" });
    await createFreight(ns, "2");
    await promote(ns, "first", "dev", older);
    await eventually(async () => {
      const { cause, remedies } = JSON.parse(await succeeded(ns.slipway("why", "stage/prod", "-o", "json")));
      expect(cause).toContain("promote Freight older");
      expect(remedies.map(({ command }) => command.replace(/ -n .*/, ""))).toEqual([
        "slipway stage promote test older",
        "slipway stage approve prod older",
      ]);
    });
  });

  test("a dry run shows the diff without its secrets, and changes nothing", async () => {
    const ns = await createProject(shared);
    const source = await git.createRepository("config", { "values.yaml": "tag: old\nkey: none\n" });
    const calls = [];
    const hook = await serveHttp((request, response) => (calls.push(request.url), response.end()));
    await ns.create(Secret, { metadata: { name: "tls" }, stringData: { key: "first-line\nsecond-line" } });
    const updates = [{ key: "tag", value: `v\${{ imageFrom("${IMAGE}").Tag }}` }];
    const steps = [
      { uses: "http", if: "${{ false }}", config: { url: hook.url } },
      {
        uses: "git-clone",
        config: {
          repoURL: source.url,
          checkout: [
            { branch: "main", path: "src" },
            { branch: "rendered", create: true, path: "out" },
          ],
        },
      },
      { uses: "yaml-update", config: { path: "src/values.yaml", updates } },
      { uses: "git-commit", config: { path: "src", message: "Release" } },
      { uses: "file-write", config: { path: "out/key.pem", contents: "${{ secret('tls').key }}" } },
      { uses: "file-write", config: { path: "src/scratch", contents: "never committed" } },
      { uses: "git-push", as: "push", config: { path: "src" } },
      { uses: "git-commit", config: { path: "out", message: "Render" } },
      { uses: "http", config: { url: hook.url } },
    ];
    await createStage(ns, "test", { direct: true }, running(...steps));
    await createFreight(ns, "1");
    const before = await source.log("main");

    const { code, stdout, stderr } = await ns.slipway("stage", "promote", "test", "--dry-run");
    expect({ code, stderr }).toMatchObject(failing(0, "The dry run stopped before git-push (push)."));
    expect(stdout).toContain("-tag: old\n+tag: v1\n key: none\n");
    expect(stdout).toMatch(/branch rendered\n[^]*\+\*{5}\n\+\*{5}\n/);
    expect(stdout).not.toContain("never committed");
    expect([await source.log("main"), calls, await ns.list(Promotion)]).toEqual([before, [], []]);
    await expect(source.log("rendered")).rejects.toThrow("rendered");
    expect(
      readdirSync(shared.dir, { recursive: true }).filter((path) => /dry-runs\/promotions\/./.test(path)),
    ).toEqual([]);

    const [, clone, update, commit] = steps;
    const clear = { uses: "git-clear", config: { path: "src" } };
    await ns.patch(Stage, "test", { spec: running(clone, clear, steps.at(-1), update, commit) });
    expect(await ns.slipway("stage", "promote", "test", "--dry-run")).toMatchObject({
      stdout: "",
      stderr: expect.stringContaining("cannot show what the later steps would commit"),
    });

    const misspelt = {
      uses: "file-write",
      config: { path: "a", contents: "v${{ vars.tga }}" },
      retry: { errorThreshold: 9 },
    };
    await ns.patch(Stage, "test", { spec: running(misspelt) });
    expect(await ns.slipway("stage", "promote", "test", "--dry-run")).toMatchObject(
      failing(2, "vars.tga is nil"),
    );
  });
});
