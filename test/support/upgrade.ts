import { randomUUID } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, jest } from "@jest/globals";
import { DEFAULT_NAMESPACE, IBU_NAME, ImageBasedUpgrade } from "@slipway/resources";
import { ensureTools, ToolUnavailableError } from "@slipway/sandbox";
import { createScratchHost, HOST_TOOLS } from "@slipway/sandbox/host";
import { startRegistry } from "@slipway/sandbox/servers/registry";
import { UpgradableNode } from "@slipway/sandbox/upgradable-node";
import { describeWithSandbox, ownSandbox } from "./sandbox.ts";
import { eventually } from "./wait.ts";

const REF = { name: IBU_NAME };

// Each wait has its own limit. A test that jest timed out would keep running, and change the next test's object.
jest.setTimeout(600_000);

const missingTool = await ensureTools([...HOST_TOOLS, "docker-registry"]).then(
  () => undefined,
  (error) => {
    if (!(error instanceof ToolUnavailableError) || process.env.CI) throw error;
    return "ostree, skopeo or a registry could not be installed";
  },
);

export function describeWithOstree(name, body) {
  describeWithSandbox(name, body, process.env.TEST_SKIP_REASON ?? missingTool);
}

/** One sandbox and one registry for the enclosing `describe`. Its tests take turns, each with a new host. */
export function upgradeFixture() {
  const sandbox = ownSandbox(["--replicas", "traffic=0", "--replicas", "stages=0"]);
  let registry;
  let node;
  beforeAll(async () => {
    registry = await startRegistry();
  });
  afterAll(() => registry?.close());
  afterEach(dropNode);

  async function dropNode() {
    await node?.close();
    node = undefined;
    await sandbox.client.delete(ImageBasedUpgrade, REF);
    // What a failed test has left must not fail the next.
    const path = `/apis/batch/v1/namespaces/${DEFAULT_NAMESPACE}/jobs`;
    for (const { metadata } of (await sandbox.client.call({ method: "GET", path })).items) {
      const job = { path: `${path}/${metadata.name}`, contentType: "application/merge-patch+json" };
      await sandbox.client.call({ ...job, method: "PATCH", body: { metadata: { finalizers: null } } });
      await sandbox.client.call({
        method: "DELETE",
        path: job.path,
        body: { propagationPolicy: "Background" },
      });
    }
  }

  /** `settings` gets the scratch host, and gives what to lay over its settings. */
  async function newNode(settings = async (_host) => ({}), bundle = process.env.TEST_CLI) {
    const host = await createScratchHost(join(process.env.TEST_SCRATCH, `host-${randomUUID()}`));
    const { client, dir: sandboxDir } = sandbox;
    const slipway = [process.execPath, bundle];
    node = new UpgradableNode({ sandboxDir, client, slipway, host, hostSettings: await settings(host) });
    const bench = new UpgradeClient(client, node, registry);
    await node.startService();
    await bench.until("Idle", "Idle");
    return bench;
  }
  return { sandbox, newNode, dropNode };
}

class UpgradeClient {
  constructor(client, node, registry) {
    Object.assign(this, { client, node, registry, host: node.host });
  }

  get() {
    return this.client.get(ImageBasedUpgrade, REF);
  }

  patch(patch) {
    return this.client.patch(ImageBasedUpgrade, REF, patch);
  }

  delete() {
    return this.client.delete(ImageBasedUpgrade, REF);
  }

  /** Pushes a seed, and gives the `seedImageRef` for it. */
  async seed(version, os?, ...flags) {
    const image = `${this.registry.host}/seeds/${randomUUID()}:latest`;
    await this.node.pushSeed(os ?? (await this.host.commitOs({ version })), image, ...flags);
    return { version, image };
  }

  /** Waits for a condition to have this reason, and gives its message. */
  until(type, reason) {
    return eventually(async () => {
      const { metadata, status } = await this.get();
      expect(status.observedGeneration).toBe(metadata.generation);
      expect(status.conditions).toContainEqual(expect.objectContaining({ type, reason }));
      return status.conditions.find((each) => each.type === type).message;
    }, 120_000);
  }

  async prep(spec = {}, annotations = {}) {
    const seedImageRef = spec.seedImageRef ?? (await this.seed("2.0.0"));
    await this.patch({ metadata: { annotations }, spec: { ...spec, seedImageRef, stage: "Prep" } });
    return this.until("PrepCompleted", "Completed");
  }

  /** Waits until the host is asked to reboot, and gives the stateroot that then boots. */
  async reboot() {
    await eventually(() => expect(this.host.rebootRequested()).toBe(true), 120_000);
    return (await this.node.standInForReboot()).stateroot;
  }

  async rebootFor(stage) {
    await this.patch({ spec: { stage } });
    return this.reboot();
  }

  /** Aborts or finalizes, and checks that only this stateroot is left. */
  async expectIdleOn(stateroot) {
    await this.patch({ spec: { stage: "Idle" } });
    await this.until("Idle", "Idle");
    expect((await this.get()).status).toEqual({
      observedGeneration: expect.any(Number),
      conditions: [expect.objectContaining({ type: "Idle", status: "True" })],
      validNextStages: ["Prep"],
    });
    expect(this.stateroots()).toEqual([stateroot]);
    expect(readdirSync(join(this.host.sysroot, "boot/loader/entries"))).toHaveLength(
      await this.deploymentsOf(stateroot),
    );
  }

  stateroots() {
    return readdirSync(join(this.host.sysroot, "ostree/deploy")).sort();
  }

  async deploymentsOf(stateroot) {
    const status = await this.host.ostree("admin", "status", `--sysroot=${this.host.sysroot}`);
    return status.split("\n").filter((line) => line.slice(2).startsWith(`${stateroot} `)).length;
  }
}
