import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll } from "@jest/globals";
import { addLocalData, expectReadOnlySysroot, runningVersion } from "./guest-checks.ts";
import { Node } from "./node.ts";
import { type Branch, openSite, type Site } from "./site.ts";
import { Upgrade } from "./upgrade.ts";

const GATE = "127.0.0.1:8099";

const TEMPLATE = {
  apiVersion: "argoproj.io/v1alpha1",
  kind: "AnalysisTemplate",
  metadata: { name: "new-version" },
  spec: {
    metrics: [
      {
        name: "version",
        successCondition: 'result.version == "2.0.0"',
        provider: { web: { url: `http://${GATE}`, timeoutSeconds: 60 } },
      },
    ],
  },
};

/** Gives each test a node of its own, which starts from a copy of one that was shut down cleanly. */
export function bootFixture() {
  let site: Site;
  let node: Node | undefined;
  let count = 0;
  const saved = new Map<string, Promise<string[]>>();

  /** What the AnalysisTemplate measures: the version that the guest is running. */
  const gate = createServer((_request, response) => {
    runningVersion().then(
      (version) => response.end(JSON.stringify({ version })),
      () => response.writeHead(503).end(),
    );
  });

  beforeAll(async () => {
    site = await openSite();
    await once(gate.listen(Number(GATE.split(":")[1]), "127.0.0.1"), "listening");
  });
  afterEach(async () => {
    await node?.stop();
    node = undefined;
  });
  afterAll(async () => {
    gate.close();
    await site?.close();
  });

  async function start(state: string[]) {
    node = await Node.start(site, join(site.dir, `node-${++count}`), state);
    return { node, upgrade: new Upgrade(node) };
  }

  /** Runs `make` only for the first test that starts from this state. */
  async function startFrom(name: string, make: () => Promise<Node>) {
    if (!saved.has(name))
      saved.set(
        name,
        make().then((original) => original.shutDown()),
      );
    const started = await start(await saved.get(name)!);
    await started.node.cluster.startAnalysis(GATE);
    await started.node.bootId();
    return started;
  }

  /** Runs 1.0.0, has Slipway installed, and has data of its own. */
  const idleNode = () =>
    startFrom("idle", async () => {
      const fresh = await start([site.installedDisk]);
      await fresh.node.cluster.installChart();
      await fresh.node.join(site);
      await fresh.node.cluster.create(TEMPLATE);
      await addLocalData();
      await fresh.upgrade.expectIdle();
      return fresh.node;
    });

  async function beginPrep(upgrade: Upgrade, branch: Branch, spec = {}) {
    const seedImageRef = await site.seed(branch);
    await upgrade.request(
      { ...spec, stage: "Prep", seedImageRef },
      { "slipway/verify": TEMPLATE.metadata.name },
    );
  }

  async function prep(upgrade: Upgrade, branch: Branch, spec = {}) {
    await expectReadOnlySysroot();
    await beginPrep(upgrade, branch, spec);
    await upgrade.expectCompleted("Prep");
    await expectReadOnlySysroot();
  }

  /** As `idleNode`, and has completed Prep for 2.0.0. */
  const preparedNode = () =>
    startFrom("prepared", async () => {
      const idle = await idleNode();
      await prep(idle.upgrade, "good");
      return idle.node;
    });

  return { idleNode, preparedNode, beginPrep, prep };
}
