import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { ensureTools } from "@slipway/sandbox";
import { userCertificate } from "../support/certificates.ts";
import { launch, slipway, succeeded } from "../support/process.ts";
import { eventually } from "../support/wait.ts";
import { bootNode, IMAGES } from "./node/boot.ts";
import { clientPod, podTemplate, shop } from "./shop.ts";

const { TEST_CONTEXT, TEST_IMAGE, TEST_NODE_DIR } = process.env;
const HOME = "slipway-system";
const SHOP = `shop-${randomBytes(3).toString("hex")}`;
const LONG_MS = 300_000;

const tools = await ensureTools(["helm", "kubectl"]);
const images = TEST_CONTEXT
  ? { slipway: TEST_IMAGE ?? "slipway:0.1.0", prometheus: "prom/prometheus:v3.5.0" }
  : IMAGES;
/** These add users, and the traces of other tools, which is not for somebody's own cluster. */
const testOnOwnNode = TEST_CONTEXT ? test.skip : test;

let node: Awaited<ReturnType<typeof bootNode>> | undefined;
let context = TEST_CONTEXT!;
let isInstalled = false;
let othersBefore: string;

const env = () => (node ? { KUBECONFIG: node.kubeconfig } : {});
const kubectl = (args: string[], items?: object[]) =>
  succeeded(
    launch(tools.kubectl, [`--context=${context}`, ...args], {
      env: env(),
      input: items && JSON.stringify({ apiVersion: "v1", kind: "List", items }),
    }).finished,
  );
const helm = (...args: string[]) =>
  succeeded(launch(tools.helm, [...args, `--kube-context=${context}`, `-n${HOME}`], { env: env() }).finished);
const cli = (...args: string[]) => succeeded(slipway([...args, `--context=${context}`], { env: env() }));
const get = async (namespace: string, ...what: string[]) =>
  JSON.parse(await kubectl(["get", ...what, `-n${namespace}`, "-ojson"]));

const totals = async () => JSON.parse(await kubectl(["logs", "client", "--tail=1", `-n${SHOP}`]));
const webPods = async () => (await get(SHOP, "pods", "-lapp=web")).items;
const expectRollout = (status: object) =>
  eventually(async () => {
    const rollout = await get(SHOP, "rollout/web");
    expect(rollout.status).toMatchObject({
      ...status,
      observedGeneration: String(rollout.metadata.generation),
    });
  }, 120_000);
const expectOnly = (version: string) =>
  eventually(async () =>
    expect((await webPods()).map(({ metadata }) => metadata.labels.version)).toEqual(Array(4).fill(version)),
  );

function release(version: string) {
  const patch = JSON.stringify({ spec: { template: podTemplate(images.slipway, version) } });
  return kubectl(["patch", "rollout/web", "--type=merge", `--patch=${patch}`, `-n${SHOP}`]);
}

function imageValues(path: string, image: string) {
  const colon = image.lastIndexOf(":");
  return `--set-string=${path}.repository=${image.slice(0, colon)},${path}.tag=${image.slice(colon + 1)}`;
}

const FOREIGN_CRDS = ["rollouts.argoproj.io", "stages.kargo.akuity.io", "projects.kargo.akuity.io"];

/** Stand-ins for Argo Rollouts and Kargo: the CRDs and Deployments by which they are known, and objects of theirs. */
async function installOtherTools() {
  await kubectl([
    "create",
    ...FOREIGN_CRDS.map((name) => `--filename=deploy/chart/generated/crds/${name}.yaml`),
  ]);
  await kubectl(["wait", "--for=condition=Established", "crd", ...FOREIGN_CRDS]);
  await kubectl(["create", "namespace", "theirs"]);
  for (const name of ["argo-rollouts", "kargo-controller"])
    await kubectl(["create", "deployment", name, "--image=none", "--replicas=0", "-ntheirs"]);
  const statuses = "--resource=rollouts.argoproj.io/status,stages.kargo.akuity.io/status";
  await kubectl(["create", "clusterrole", "theirs", "--verb=patch", statuses]);
  await kubectl([
    "create",
    "clusterrolebinding",
    "theirs",
    "--clusterrole=theirs",
    "--serviceaccount=theirs:default",
  ]);
  const kargo = "kargo.akuity.io/v1alpha1";
  const requestedFreight = [{ origin: { kind: "Warehouse", name: "app" }, sources: { direct: true } }];
  const template = podTemplate(images.slipway, "theirs");
  await kubectl(
    ["create", "--filename=-", "-ntheirs"],
    [
      { apiVersion: kargo, kind: "Project", metadata: { name: "theirs" } },
      { apiVersion: kargo, kind: "Stage", metadata: { name: "prod" }, spec: { requestedFreight } },
      {
        apiVersion: "argoproj.io/v1alpha1",
        kind: "Rollout",
        metadata: { name: "web" },
        spec: { selector: { matchLabels: { app: "web" } }, template, strategy: { canary: {} } },
      },
    ],
  );
  return versionsOfOthers();
}

async function versionsOfOthers() {
  const columns = "-ocustom-columns=KIND:kind,NAME:metadata.name,VERSION:metadata.resourceVersion";
  const objects = await kubectl(["get", `${FOREIGN_CRDS.join()},replicasets`, "-ntheirs", "-l!app", columns]);
  return objects + (await kubectl(["get", "crd", ...FOREIGN_CRDS, columns]));
}

beforeAll(async () => {
  if (TEST_CONTEXT) {
    if ((await kubectl(["get", "namespace", HOME, "--ignore-not-found"])) !== "")
      throw new Error(`${TEST_CONTEXT} has the namespace ${HOME} already, and these tests would remove it`);
  } else {
    node = await bootNode(TEST_NODE_DIR!);
    context = node.context;
    othersBefore = await installOtherTools();
  }
  for (const name of [HOME, SHOP]) await kubectl(["create", "namespace", name]);
  isInstalled = true;
}, LONG_MS);

afterAll(async () => {
  if (node || !isInstalled) return;
  await helm("uninstall", "slipway", "--ignore-not-found");
  await kubectl(["delete", "namespace", HOME, SHOP, "--wait=false"]);
});

// `.ci/run` picks this test and the next by name.
test(
  "helm install --wait succeeds, under the restricted Pod Security Standard",
  async () => {
    await kubectl(["label", "namespace", HOME, "pod-security.kubernetes.io/enforce=restricted"]);
    const nats = node ? [imageValues("nats.image", IMAGES.nats)] : [];
    await helm(
      "install",
      "slipway",
      "deploy/chart",
      imageValues("image", images.slipway),
      ...nats,
      "--wait",
      "--timeout=4m",
    );

    await kubectl(["create", "--filename=-", `-n${SHOP}`], shop(SHOP, images));
    await expectRollout({ phase: "Healthy" });
    const { items } = await get(HOME, "pods");
    expect(items.map(({ status }) => status.containerStatuses[0].restartCount)).toEqual(Array(9).fill(0));
  },
  LONG_MS,
);

testOnOwnNode(
  "the CLI finds the gateway from a kubeconfig with a token, a plugin or a certificate",
  async () => {
    const admin = JSON.parse(readFileSync(node!.kubeconfig, "utf8"));
    const listAs = (user: object, ...args: string[]) => {
      const path = join(TEST_NODE_DIR!, `${randomBytes(4).toString("hex")}.kubeconfig`);
      writeFileSync(path, JSON.stringify({ ...admin, users: [{ name: "admin", user }] }));
      return slipway(["list", ...args], { env: { KUBECONFIG: path } });
    };
    const { cert, key } = await userCertificate(node!.ca, "certified", "shopkeepers");
    const certified = { "client-certificate-data": btoa(cert), "client-key-data": btoa(key) };
    const apiVersion = "client.authentication.k8s.io/v1";
    const credential = JSON.stringify({ apiVersion, kind: "ExecCredential", status: admin.users[0].user });
    const plugin = { exec: { apiVersion, command: "echo", args: [credential] } };

    expect((await listAs(certified, `-n${SHOP}`)).stderr).toContain("needs the Role slipway-connect");
    await kubectl([
      "create",
      "rolebinding",
      "connect",
      "--role=slipway-connect",
      "--group=shopkeepers",
      `-n${HOME}`,
    ]);
    await kubectl(["create", "role", "look", "--verb=list", "--resource=rollouts", `-n${SHOP}`]);
    await kubectl(["create", "rolebinding", "look", "--role=look", "--group=shopkeepers", `-n${SHOP}`]);
    for (const user of [admin.users[0].user, plugin, certified])
      expect(await succeeded(listAs(user, `-n${SHOP}`))).toMatch(/web .*Healthy/);
    expect((await listAs(certified, "-ntheirs")).stderr).toContain('user "certified" may not list');
  },
);

test(
  "a good version loses no request, though Slipway is upgraded and rolled back in the middle",
  async () => {
    await kubectl(["create", "--filename=-", `-n${SHOP}`], [clientPod(images.slipway)]);
    await eventually(async () => expect(await totals()).toHaveProperty(["first 200"]));

    await release("good");
    // This replaces every pod of Slipway, and of NATS.
    await helm(
      "upgrade",
      "slipway",
      "deploy/chart",
      "--reuse-values",
      "--set=nats.servers=3",
      "--wait",
      "--timeout=4m",
    );
    await expectRollout({ phase: "Paused", currentStepIndex: 3 });
    const halfway = (await webPods()).map(({ metadata }) => metadata.name);

    const rollingBack = helm("rollback", "slipway", "--wait", "--timeout=4m");
    await kubectl([
      "patch",
      "rollout/web",
      "--subresource=status",
      "--type=merge",
      '-p{"status":{"pauseConditions":null}}',
      `-n${SHOP}`,
    ]);
    await rollingBack;
    await expectRollout({ phase: "Healthy", currentStepIndex: 6 });
    await expectOnly("good");

    const kept = (await webPods()).filter(({ metadata }) => halfway.includes(metadata.name));
    expect(kept).toHaveLength(2);
    const runs = (await get(SHOP, "analysisruns")).items;
    expect(runs.map(({ status }) => status.phase)).toEqual(["Successful", "Successful"]);
    const served = await totals();
    console.log(`requests: ${JSON.stringify(served)}`);
    expect(Object.keys(served).sort()).toEqual(["first 200", "good 200"]);
  },
  2 * LONG_MS,
);

test(
  "a bad version is rolled back on what Prometheus measured",
  async () => {
    await release("bad");
    await expectRollout({ phase: "Degraded", abort: true });
    await expectOnly("good");
    expect(Object.keys(await totals()).sort()).toEqual(["bad 200", "bad 500", "first 200", "good 200"]);
    expect(await cli("get", "rollout", "web", `-n${SHOP}`)).toMatch(/success-rate.*Failed/s);
  },
  LONG_MS,
);

test(
  "the demo runs with real pods, and removes its namespace",
  async () => {
    const story = await cli("demo", "--once");
    expect(story).toMatch(/%: Successful.*promoted +1\.1.*%: Failed.*aborted.*rolled back/s);
    const [namespace] = /slipway-demo-\w+/.exec(story)!;
    expect(await kubectl(["get", "namespace", namespace, "--ignore-not-found"])).not.toContain("Active");
  },
  LONG_MS,
);

testOnOwnNode(
  "an upgrade neither overwrites nor deletes a CRD that another tool has taken over",
  async () => {
    const [edited, replaced] = ["experiments.argoproj.io", "traffictargets.shipper.booking.com"];
    const upgrade = () => helm("upgrade", "slipway", "deploy/chart", "--reuse-values");
    const rendered = () => helm("get", "manifest", "slipway");
    expect(await rendered()).toContain(`name: ${edited}`);

    await kubectl(["patch", "crd", edited, "--type=merge", '-p{"spec":{"names":{"shortNames":["theirs"]}}}']);
    await kubectl(["annotate", "crd", replaced, "helm.sh/resource-policy-", "meta.helm.sh/release-name-"]);
    await expect(upgrade()).rejects.toThrow(`would delete the CustomResourceDefinition ${replaced}`);
    await kubectl(["annotate", "crd", replaced, "helm.sh/resource-policy=keep"]);
    await upgrade();

    expect((await get(HOME, "crd", edited, replaced)).items[0].spec.names.shortNames).toEqual(["theirs"]);
    expect(await rendered()).toContain("name: analysisruns.argoproj.io");
  },
);

test("uninstalling removes no user's object, and stops no workload", async () => {
  const theirs = () =>
    kubectl([
      "get",
      "rollouts,analysisruns,analysistemplates,replicasets,services,pods",
      "-oname",
      `-n${SHOP}`,
    ]);
  const [before, served] = [await theirs(), await totals()];
  await helm("uninstall", "slipway", "--wait");
  await eventually(async () => expect((await get(HOME, "pods")).items).toEqual([]));

  expect(await theirs()).toBe(before);
  await eventually(async () => expect((await totals())["good 200"]).toBeGreaterThan(served["good 200"] + 50));
  expect({ ...(await totals()), "good 200": 0 }).toEqual({ ...served, "good 200": 0 });
});

testOnOwnNode("all this touched nothing of Argo Rollouts' or Kargo's", async () => {
  expect(othersBefore).toMatch(/Rollout.*Stage.*Project/s);
  expect(await versionsOfOthers()).toBe(othersBefore);
});
