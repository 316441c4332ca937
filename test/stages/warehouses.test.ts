import { createHash, createHmac } from "node:crypto";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { Freight, KARGO, ProjectConfig, Secret, Warehouse } from "@slipway/resources";
import { startGitServer } from "@slipway/sandbox/servers/git";
import { startRegistry } from "@slipway/sandbox/servers/registry";
import { describeWithSandbox, eventually, shared } from "../support/index.ts";
import { createProject, freightDraft } from "../support/project.ts";
import { inPages, registryProxy } from "../support/registry-proxy.ts";

const login = { username: "robot", password: "right-horse-battery" };

const subscribe = (project, name, repoURL, spec = {}) =>
  project.create(Warehouse, {
    metadata: { name },
    spec: { subscriptions: [{ image: { repoURL } }], ...spec },
  });

const refresh = (project, name, token) =>
  project.patch(Warehouse, name, { metadata: { annotations: { [KARGO.refresh]: token } } });

const showing = (reason, message = "", rest = {}) => ({
  status: {
    conditions: expect.arrayContaining([
      expect.objectContaining({ type: "Ready", reason, message: expect.stringContaining(message) }),
    ]),
    ...rest,
  },
});

const expectTags = (project, tags) =>
  eventually(async () =>
    expect((await project.list(Freight)).map(({ images }) => images[0].tag).toSorted()).toEqual(tags),
  );

describeWithSandbox("Warehouses", () => {
  let open, locked, git;
  beforeAll(async () => {
    [open, locked, git] = await Promise.all([
      startRegistry(),
      startRegistry({ login }),
      startGitServer({ anonymous: true }),
    ]);
  });
  afterAll(() => Promise.all([open?.close(), locked?.close(), git?.close()]));

  async function pushed(path, registry = open) {
    const repository = registry.repository(path);
    return { project: await createProject(shared), repository, digest: await repository.pushImage("1.0.0") };
  }

  test.concurrent("pushing a tag makes Freight of an image, a chart and a commit", async () => {
    const { project, repository, digest } = await pushed("all/web");
    const chart = open.repository("all/chart");
    await chart.pushChart("0.1.0");
    const source = await git.createRepository("all", { "README.md": "web" });
    const subscriptions = [
      { image: { repoURL: repository.name } },
      { chart: { repoURL: `oci://${chart.name}` } },
      { git: { repoURL: source.url } },
    ];
    await subscribe(project, "web", "", { interval: "1s", subscriptions });

    const { status } = await project.expectToReach(Warehouse, "web", showing("ArtifactsDiscovered"));
    const freight = await project.get(Freight, status.lastFreightID);
    expect(freight).toMatchObject({
      metadata: {
        name: freightDraft("web", freight).metadata.name,
        labels: { [KARGO.alias]: freight.alias },
      },
      images: [{ repoURL: repository.name, tag: "1.0.0", digest }],
      charts: [{ version: "0.1.0" }],
      commits: [{ repoURL: source.url, id: expect.stringMatching(/^[\da-f]{40}$/), message: "Start" }],
    });
    await eventually(async () =>
      expect(await project.events(status.lastFreightID)).toMatchObject([{ reason: "FreightCreated" }]),
    );

    await repository.pushImage("1.1.0");
    await expectTags(project, ["1.0.0", "1.1.0"]);

    // Names are part of the Freight's identity, so the same artifacts make new Freight.
    const named = ["app", "chart", "config"].map((name, index) => ({ name, ...subscriptions[index] }));
    await project.patch(Warehouse, "web", { spec: { subscriptions: named } });
    const [images, charts, commits] = named.map(({ name }) => [{ subscriptionName: name }]);
    const renamed = await project.expectToReach(Warehouse, "web", {
      status: { discoveredArtifacts: { images, charts, git: commits } },
    });
    const latest = await project.get(Freight, renamed.status.lastFreightID);
    expect(latest).toMatchObject({ images, charts, commits, metadata: freightDraft("web", latest).metadata });
    await expectTags(project, ["1.0.0", "1.1.0", "1.1.0"]);
    await project.delete(Warehouse, "web");
  });

  test.concurrent("a discovery that finds nothing new makes one write", async () => {
    const { project, repository } = await pushed("settled");
    await subscribe(project, "web", repository.name);
    await project.expectToReach(Warehouse, "web", showing("ArtifactsDiscovered"));
    await project.patch(Warehouse, "web", { metadata: { labels: { team: "web" } } });
    await refresh(project, "web", "again");
    await project.expectToReach(Warehouse, "web", { status: { lastHandledRefresh: "again" } });

    const writes = () =>
      project
        .writes()
        .filter(
          ({ objectRef, responseStatus }) =>
            /^(warehouse|freight)s$/.test(objectRef.resource) && responseStatus.code < 300,
        )
        .map(({ verb, objectRef }) => `${verb} ${objectRef.resource}`);
    await eventually(() =>
      expect(writes()).toEqual([
        "patch warehouses",
        "create freights",
        "patch warehouses",
        "patch warehouses",
      ]),
    );
  });

  test.concurrent("an outage and a rate limit are named, and pages are read once they pass", async () => {
    const { project, repository } = await pushed("flaky");
    for (const tag of ["1.1.0", "1.2.0"]) await repository.pushImage(tag);
    const proxy = await registryProxy(open.host);
    const expectCause = (cause) =>
      project.expectToReach(Warehouse, "web", showing("DiscoveryFailure", cause));

    proxy.intercept = (_request, response) => response.destroy();
    await subscribe(project, "web", `${proxy.host}/flaky`);
    await expectCause(`cannot read from ${proxy.host}`);
    proxy.intercept = (_request, response) => response.writeHead(503).end();
    await expectCause("503 Service Unavailable");
    proxy.intercept = (_request, response) => response.writeHead(429, { "retry-after": "6" }).end();
    await expectCause("rate-limiting");

    proxy.intercept = inPages(open.host, 1);
    await project.expectToReach(Warehouse, "web", showing("ArtifactsDiscovered"));
    await expectTags(project, ["1.2.0"]);
  });

  test.concurrent("a wrong password is named and never shown, and mending it is enough", async () => {
    const { project, repository } = await pushed("private", locked);
    await project.create(Secret, {
      metadata: { name: "registry", labels: { [KARGO.credentialType]: "image" } },
      stringData: { repoURL: repository.name, username: login.username, password: "wrong-horse-battery" },
    });
    await subscribe(project, "web", repository.name);
    const failed = await project.expectToReach(
      Warehouse,
      "web",
      showing("DiscoveryFailure", "refused the credentials (401"),
    );

    await project.patch(Secret, "registry", { stringData: { password: login.password } });
    const mended = await project.expectToReach(Warehouse, "web", showing("ArtifactsDiscovered"));
    const shown = JSON.stringify([failed, mended]) + shared.log("stages");
    expect(shown).toContain(`the credential came from Secret ${project.name}/registry`);
    expect(shown).not.toMatch(new RegExp(`horse-battery|${btoa("robot:")}`));
  });

  test.concurrent(
    "repositories that never answer hold up neither other Warehouses nor a mended spec",
    async () => {
      const { project, repository } = await pushed("prompt");
      const proxy = await registryProxy(open.host);
      proxy.intercept = () => new Promise(() => {});
      const names = Array.from({ length: 20 }, (_, index) => `stuck-${index}`);
      await Promise.all(names.map((name) => subscribe(project, name, `${proxy.host}/${name}`)));
      await eventually(() => expect(proxy.requests).toHaveLength(names.length));

      await subscribe(project, "web", repository.name);
      await project.patch(Warehouse, "stuck-0", {
        spec: { subscriptions: [{ image: { repoURL: repository.name } }] },
      });
      await expectTags(project, ["1.0.0", "1.0.0"]);
      expect(await project.get(Warehouse, "stuck-1")).toMatchObject(showing("DiscoveryInProgress"));
      await Promise.all(names.map((name) => project.delete(Warehouse, name)));
    },
  );

  test.concurrent("a Warehouse waits for its namespace to become a Project's", async () => {
    const namespace = await shared.namespace();
    await subscribe(namespace, "web", "Not A Name");
    await namespace.expectToReach(Warehouse, "web", showing("NotInProject", KARGO.project));
    await shared.kubectl(["label", "namespace", namespace.name, `${KARGO.project}=true`]);
    await namespace.expectToReach(
      Warehouse,
      "web",
      showing("InvalidSpec", "spec.subscriptions[0].image.repoURL"),
    );
  });

  test.concurrent(
    "only a sender who knows the secret refreshes a Warehouse, and only in its Project",
    async () => {
      const { project, repository } = await pushed("hooked");
      const other = await createProject(shared);
      for (const each of [project, other]) {
        await subscribe(each, "web", repository.name);
        await expectTags(each, ["1.0.0"]);
      }
      const secretRef = { name: "hook" };
      const actions = [
        {
          action: "Refresh",
          targetSelectionCriteria: [{ kind: "Warehouse", name: "${{ request.body.name }}" }],
        },
      ];
      await project.create(Secret, { metadata: secretRef, stringData: { secret: "open-sesame" } });
      await project.create(ProjectConfig, {
        metadata: { name: project.name },
        spec: {
          webhookReceivers: [
            { name: "hub", github: { secretRef } },
            { name: "ci", generic: { secretRef, actions } },
          ],
        },
      });
      const { status } = await project.expectToReach(ProjectConfig, project.name, {
        status: { webhookReceivers: [{ name: "hub" }, { name: "ci" }] },
      });
      const [github, generic] = status.webhookReceivers.map(({ url }) => url);
      const hash = createHash("sha256").update(`${project.name}ciopen-sesame`).digest("hex");
      expect(new URL(generic).pathname).toBe(`/generic/${hash}`);

      async function post(url, body, headers = {}) {
        const response = await fetch(url, { method: "POST", body, headers });
        return [response.status, await response.json()];
      }
      const event = JSON.stringify({
        package: { package_type: "CONTAINER", package_version: { package_url: `${repository.name}:1.1.0` } },
      });
      const signedWith = (key) => ({
        "x-github-event": "package",
        "x-hub-signature-256": `sha256=${createHmac("sha256", key).update(event).digest("hex")}`,
      });
      const refused = (code) => [code, { error: expect.any(String) }];

      await repository.pushImage("1.1.0");
      // The addresses are unknown until the service's own cache has that status.
      await eventually(async () => expect((await fetch(generic)).status).toBe(405));
      expect(await post(github, event, signedWith("guess"))).toEqual(refused(401));
      expect(await post(`${generic}0`, "{}")).toEqual(refused(404));
      expect(await post(generic, " ".repeat(3 << 20))).toEqual(refused(413));
      expect((await project.get(Warehouse, "web")).metadata.annotations).toBeUndefined();

      expect(await post(github, event, signedWith("open-sesame"))).toEqual([200, { refreshed: 1 }]);
      await expectTags(project, ["1.0.0", "1.1.0"]);
      await repository.pushImage("1.2.0");
      expect(await post(generic, '{"name": "web"}')).toEqual([200, { refreshed: 1 }]);
      await expectTags(project, ["1.0.0", "1.1.0", "1.2.0"]);
      await expectTags(other, ["1.0.0"]);

      await project.patch(Secret, "hook", { stringData: { secret: "changed" } });
      expect(await post(generic, '{"name": "web"}')).toEqual(refused(404));
      expect(JSON.stringify(status) + shared.log("stages")).not.toContain("open-sesame");
      expect(shared.log("stages")).not.toContain(hash);
    },
  );
});
