import type { KubeClient } from "@slipway/kube";
import { run } from "@slipway/programs";
import { type Layout, layoutOf } from "../../cluster/layout.ts";
import { readPlan } from "../../cluster/plan.ts";
import { processSpecs, type Slipway, specsNamed } from "../../cluster/processes.ts";
import { launch, stop } from "../../cluster/supervise.ts";
import type { Booted, OsCommit, ScratchHost } from "../../host/index.ts";
import { LOCAL_IMAGE, ProcessKubelet } from "./process-kubelet.ts";

export interface UpgradableNodeOptions {
  readonly sandboxDir: string;
  /** The cluster's administrator. */
  readonly client: KubeClient;
  readonly slipway: Slipway;
  readonly host: ScratchHost;
  /** Overrides for the host's config. */
  readonly hostSettings?: object;
}

/**
 * Makes a scratch ostree host the node of a sandbox, in place of the simulated one. The control plane is not on
 * that host, so it stays up across a reboot, and a rollback does not restore its earlier state.
 */
export class UpgradableNode {
  readonly host: ScratchHost;
  readonly #options: UpgradableNodeOptions;
  readonly #layout: Layout;
  readonly #closing = new AbortController();
  readonly #kubelet: Promise<void>;

  constructor(options: UpgradableNodeOptions) {
    const { sandboxDir, client, slipway, host } = options;
    this.host = host;
    this.#options = options;
    this.#layout = layoutOf(sandboxDir);
    // The simulated node would report Prep's Jobs done without running them.
    stop(this.#layout, ["node"]);
    this.#kubelet = new ProcessKubelet(client, slipway, this.#layout.log("node")).run(this.#closing.signal);
  }

  /** Restarts the sandbox's `ibu` service, with this host. */
  async startService(): Promise<void> {
    const plan = readPlan(this.#layout);
    const hostConfig = JSON.stringify({ ...this.host.config, ...this.#options.hostSettings });
    this.killService();
    for (const spec of specsNamed("ibu", processSpecs(this.#layout, plan, this.#options.slipway))) {
      const env = { ...spec.env, SLIPWAY_HOST_CONFIG: hostConfig, SLIPWAY_JOB_IMAGE: LOCAL_IMAGE };
      await launch(this.#layout, plan, { ...spec, env }, this.#closing.signal);
    }
  }

  killService(): void {
    stop(this.#layout, ["ibu"]);
  }

  /** The service comes back only if the boot's units succeeded, as Kubernetes would. */
  async standInForReboot(): Promise<Booted> {
    this.killService();
    const booted = await this.host.standInForReboot();
    if (booted.failedUnits.length === 0) await this.startService();
    return booted;
  }

  /** Runs `slipway ibu seed build`. */
  async pushSeed({ repo, commit }: OsCommit, image: string, ...flags: string[]): Promise<void> {
    const [node, bundle] = this.#options.slipway;
    const args = ["ibu", "seed", "build", "--repo", repo, "--commit", commit, "--to", image, ...flags];
    await run(node, [bundle, ...args], { env: { PATH: this.host.path } });
  }

  /** Also deletes the host. */
  async close(): Promise<void> {
    this.#closing.abort();
    this.killService();
    await this.#kubelet;
    await this.host.close();
  }
}
