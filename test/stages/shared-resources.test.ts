import { generateKeyPairSync, randomBytes } from "node:crypto";
import { beforeAll, expect, test } from "@jest/globals";
import { isAlreadyExists } from "@slipway/kube";
import { ConfigMap, KARGO, Namespace as NamespaceKind, Secret, Warehouse } from "@slipway/resources";
import { createProject, describeWithSandbox, eventually, Namespace, shared } from "../support/index.ts";

const STAGES_SERVICE = "--as=system:serviceaccount:slipway-system:slipway-stages";
const everywhere = { [KARGO.replicateTo]: "*" };
const unique = (stem) => `${stem}-${randomBytes(4).toString("hex")}`;

describeWithSandbox("the shared namespace", () => {
  const home = new Namespace(shared, "kargo-shared-resources");
  let mine, yours;
  beforeAll(async () => {
    await home.create(NamespaceKind, { metadata: { name: home.name } }).catch((error) => {
      if (!isAlreadyExists(error)) throw error;
    });
    [mine, yours] = await Promise.all([createProject(shared), createProject(shared)]);
  });

  const expectGone = (here, kind, name) =>
    eventually(async () => expect(await here.get(kind, name)).toBeUndefined());

  test.concurrent.each([
    ["Secret", Secret],
    ["ConfigMap", ConfigMap],
  ])("a %s's copies follow it, go with it, and replace nothing of a tenant's", async (_name, kind) => {
    const name = unique("key");
    const [first, second] = [btoa("first-value"), btoa("second-value")];
    const own = await yours.create(kind, { metadata: { name }, data: { a: btoa("own") } });
    await home.create(kind, {
      metadata: {
        name,
        labels: { [KARGO.credentialType]: "generic" },
        annotations: everywhere,
        // As Kargo leaves it.
        finalizers: [KARGO.finalizer],
      },
      data: { a: first, b: first },
    });
    await mine.expectToReach(kind, name, {
      metadata: { labels: { [KARGO.replicatedFrom]: name, [KARGO.credentialType]: "generic" } },
      data: { a: first },
    });

    await home.patch(kind, name, { data: { a: second, b: null } });
    const later = await createProject(shared);
    for (const project of [mine, later])
      expect((await project.expectToReach(kind, name, { data: { a: second } })).data).toEqual({ a: second });
    await eventually(async () =>
      expect(await home.events(name)).toMatchObject([
        { reason: "NotReplicated", message: expect.stringContaining(`${yours.name}: it has its own`) },
      ]),
    );

    await home.delete(kind, name);
    for (const here of [mine, later, home]) await expectGone(here, kind, name);
    expect(await yours.get(kind, name)).toEqual(own);
    const writes = mine.writes().filter(({ objectRef }) => objectRef.name === name);
    expect(writes.map(({ verb }) => verb)).toEqual(["create", "patch", "delete"]);
  });

  test.concurrent.each(["Secret", "ConfigMap"])("the service can write no %s but a copy", async (kind) => {
    const [name, own] = [unique("copy"), unique("own")];
    const labels = { [KARGO.replicatedFrom]: name };
    const asService = (here, args, input?) =>
      here.kubectl([STAGES_SERVICE, ...args, "--dry-run=server"], input && JSON.stringify(input));
    const create = (here, metadata, more = {}) =>
      asService(here, ["create", "-f-"], {
        apiVersion: "v1",
        kind,
        metadata: { name, ...metadata },
        ...more,
      });
    const expectDenied = (attempt) => expect(attempt).rejects.toThrow("may write only copies");

    await create(mine, { labels });
    await expectDenied(create(mine, {}));
    await expectDenied(create(new Namespace(shared, "kube-system"), { labels }));
    await mine.create(kind === "Secret" ? Secret : ConfigMap, { metadata: { name: own } });
    await expectDenied(asService(mine, ["label", kind, own, `${KARGO.replicatedFrom}=${own}`]));
    await expectDenied(asService(mine, ["delete", kind, own]));
    if (kind === "Secret") {
      const annotations = { "kubernetes.io/service-account.name": "default" };
      await expectDenied(
        create(mine, { labels, annotations }, { type: "kubernetes.io/service-account-token" }),
      );
    }
  });

  test.concurrent("a GitHub App's token scopes decide which Project may ask for a token", async () => {
    // Nothing listens there, so a Warehouse's message shows whether it asked for a token or went on without one.
    const owner = `https://127.0.0.1:1/${unique("acme")}`;
    const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
    const name = unique("app");
    await home.create(Secret, {
      metadata: {
        name,
        labels: { [KARGO.credentialType]: "git" },
        annotations: { [KARGO.githubTokenScopes]: JSON.stringify({ [mine.name]: ["repo-a"] }) },
      },
      stringData: {
        repoURL: `^${owner}/`,
        repoURLIsRegex: "true",
        githubAppID: "7",
        githubAppInstallationID: "42",
        githubAppPrivateKey: privateKey.export({ type: "pkcs1", format: "pem" }),
      },
    });
    async function expectFailure(project, repository, message) {
      const metadata = { name: unique(repository) };
      const subscriptions = [{ git: { repoURL: `${owner}/${repository}` } }];
      await project.create(Warehouse, { metadata, spec: { subscriptions } });
      const conditions = expect.arrayContaining([
        expect.objectContaining({ message: expect.stringContaining(message) }),
      ]);
      await project.expectToReach(Warehouse, metadata.name, { status: { conditions } });
      await project.delete(Warehouse, metadata.name);
    }

    await expectFailure(mine, "repo-a", "no answer from GitHub");
    await expectFailure(mine, "repo-b", "failed: cannot reach 127.0.0.1:1");
    await expectFailure(yours, "repo-a", "failed: cannot reach 127.0.0.1:1");
    await home.patch(Secret, name, { metadata: { annotations: { [KARGO.githubTokenScopes]: "{" } } });
    await expectFailure(mine, "repo-a", "must be JSON");
    await home.delete(Secret, name);
  });
});
