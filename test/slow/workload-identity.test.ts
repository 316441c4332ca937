// The bundled stages service and the vendors' libraries, with stand-ins for the clouds in front of a real registry.
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { Freight, KARGO, Secret, Warehouse } from "@slipway/resources";
import { startRegistry } from "@slipway/sandbox/servers/registry";
import { OWN_ACCOUNT } from "../../services/stages/src/clients/credentials/clouds/testing/aws.ts";
import { startClouds } from "../../services/stages/src/clients/credentials/clouds/testing/clouds.ts";
import { googleKeyFile } from "../../services/stages/src/clients/credentials/clouds/testing/google.ts";
import { describeWithSandbox, eventually, ownSandbox, without } from "../support/index.ts";
import { createProject } from "../support/project.ts";
import { restartWith } from "../support/service-processes.ts";

const ECR = `${OWN_ACCOUNT}.dkr.ecr.eu-west-1.amazonaws.com`;
const GAR = "europe-docker.pkg.dev";
const ACR = "acme.azurecr.io";
const CLIENT = "11111111-1111-4111-8111-111111111111";
const roleOf = ({ name }) => `arn:aws:iam::${OWN_ACCOUNT}:role/kargo-project-${name}`;
const accountOf = ({ name }) => `kargo-project-${name}@acme.iam.gserviceaccount.com`;

describeWithSandbox("workload identity", () => {
  const sandbox = ownSandbox(without("analysis", "traffic", "ibu"));
  let registry, clouds, shop, stranger;
  /** By host, who has logged in. */
  const readers = { [ECR]: new Set(), [GAR]: new Set(), [ACR]: new Set() };

  async function serveRegistry({ method, url, headers }, holder) {
    if (holder === undefined && !url.pathname.startsWith("/v2/public/"))
      return [401, "", { "www-authenticate": 'Basic realm="registry"' }];
    if (holder) readers[url.host].add(holder);
    const reply = await fetch(`http://${registry.host}${url.pathname}`, {
      method,
      headers: { accept: headers.accept },
    });
    return [reply.status, Buffer.from(await reply.arrayBuffer()), Object.fromEntries(reply.headers)];
  }

  beforeAll(async () => {
    registry = await startRegistry();
    for (const path of ["acme/web", "public/base"]) await registry.repository(path).pushImage("1.0.0");
    await registry.repository("acme/chart").pushChart("0.1.0");
    clouds = await startClouds(mkdtempSync(join(process.env.TEST_SCRATCH!, "clouds-")), serveRegistry);
    [shop, stranger] = [await createProject(sandbox), await createProject(sandbox)];
    clouds.aws.roles.push(roleOf(shop));
    clouds.google.accounts.push(accountOf(shop));
    clouds.azure.registries[CLIENT] = [ACR];
    await restartWith(sandbox, "stages", {
      ...clouds.env,
      NODE_EXTRA_CA_CERTS: clouds.caFile,
      SLIPWAY_AWS_IDENTITY: "true",
      SLIPWAY_GCP_IDENTITY: "true",
      SLIPWAY_AZURE_CLIENT_IDS: `${shop.name}=${CLIENT}`,
    });
  });
  afterAll(() => Promise.all([registry?.close(), clouds?.close()]));

  let warehouses = 0;
  async function subscribe(project, ...subscriptions) {
    const name = `w${++warehouses}`;
    await project.create(Warehouse, { metadata: { name }, spec: { subscriptions } });
    return name;
  }
  const expectFreightOf = (project, name) =>
    eventually(async () =>
      expect((await project.list(Freight)).map(({ origin }) => origin.name)).toContain(name),
    );

  test.each([
    [ECR, roleOf, roleOf],
    [GAR, accountOf, accountOf],
    [ACR, () => CLIENT, ({ name }) => `--azure-client-ids does not list ${name}`],
  ])("%s is read as the Project's identity, and by no other Project", async (host, identityOf, adviceFor) => {
    const image = { image: { repoURL: `${host}/acme/web` } };
    await expectFreightOf(
      shop,
      await subscribe(shop, image, { chart: { repoURL: `oci://${host}/acme/chart` } }),
    );

    const failure = expect.objectContaining({
      type: "Ready",
      message: expect.stringContaining(adviceFor(stranger)),
    });
    await stranger.expectToReach(Warehouse, await subscribe(stranger, image), {
      status: { conditions: expect.arrayContaining([failure]) },
    });
    expect([...readers[host]]).toEqual([identityOf(shop)]);
  });

  test("a Project without an identity still reads a public image", async () => {
    await expectFreightOf(stranger, await subscribe(stranger, { image: { repoURL: `${GAR}/public/base` } }));
  });

  test("a Secret's key wins over the Project's identity", async () => {
    const [file, repoURL] = [googleKeyFile(), `${GAR}/acme/web`];
    clouds.google.keyFiles.push(file);
    await shop.create(Secret, {
      metadata: { name: "key", labels: { [KARGO.credentialType]: "image" } },
      stringData: { repoURL, gcpServiceAccountKey: btoa(JSON.stringify(file)) },
    });
    await expectFreightOf(shop, await subscribe(shop, { image: { repoURL } }));
    expect([...readers[GAR]]).toContain(file.client_email);
  });

  test("no token is in a status or the log", async () => {
    const shown =
      JSON.stringify([await shop.list(Warehouse), await stranger.list(Warehouse)]) + sandbox.log("stages");
    expect(shown).toContain(roleOf(stranger));
    expect(shown).not.toMatch(/issued\.|pod-token-/);
  });
});
