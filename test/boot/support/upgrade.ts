import { expect } from "@jest/globals";
import { eventually } from "../../support/wait.ts";
import { type Node, STEP_MS } from "./node.ts";

interface Condition {
  type: string;
  status: string;
  reason: string;
  message: string;
}

interface Observed {
  metadata: { generation: number };
  status?: { observedGeneration?: number; conditions?: Condition[] };
}

/** Drives the node's ImageBasedUpgrade, as its operator would with kubectl. */
export class Upgrade {
  readonly #node: Node;

  constructor(node: Node) {
    this.#node = node;
  }

  async request(spec: object, annotations = {}) {
    const patch = `--patch=${JSON.stringify({ metadata: { annotations }, spec })}`;
    await this.#node.cluster.kubectl("patch", "ibu/upgrade", "--type=merge", patch);
  }

  /** Waits until the stage has completed or failed, and says which. */
  outcomeOf(stage: "Prep" | "Upgrade") {
    return this.#until((find) => {
      const [completion, progress] = [find(`${stage}Completed`), find(`${stage}InProgress`)];
      return completion && progress && { reason: completion.reason, message: progress.message };
    });
  }

  async expectCompleted(stage: "Prep" | "Upgrade") {
    expect(await this.outcomeOf(stage)).toEqual({ reason: "Completed", message: `${stage} completed` });
  }

  async expectUpgradeFailed(cause: string) {
    const { reason, message } = await this.outcomeOf("Upgrade");
    expect(`${reason}: ${message}`).toMatch(new RegExp(`^Failed: .*${cause}`));
  }

  async expectWaitingFor(cause: string) {
    const message = await this.#until((find) => {
      const progress = find("UpgradeInProgress");
      return progress?.status === "False" || progress?.message.includes(cause) ? progress.message : undefined;
    });
    expect(message).toContain(cause);
  }

  async expectIdle() {
    const { reason, message } = await this.#until((find) => {
      const idle = find("Idle");
      return /^Idle$|Failed$/.test(idle?.reason ?? "") ? idle : undefined;
    });
    expect({ reason, message }).toEqual({ reason: "Idle", message: "Idle" });
  }

  /** Aborts or finalizes. */
  async returnToIdle() {
    await this.request({ stage: "Idle" });
    await this.expectIdle();
  }

  async #until<T>(pick: (find: (type: string) => Condition | undefined) => T | undefined): Promise<T> {
    const { machine } = this.#node;
    const result = await eventually(async () => {
      if (!machine.isOn || machine.console.includes("Press Enter for maintenance")) return undefined;
      const { metadata, status } = await this.#node.cluster.read<Observed>(
        "/apis/lca.openshift.io/v1/imagebasedupgrades/upgrade",
      );
      const picked = pick((type) => status?.conditions?.find((each) => each.type === type));
      if (picked === undefined || status?.observedGeneration !== metadata.generation)
        throw new Error(`still waiting, with the status ${JSON.stringify(status, undefined, 2)}`);
      return picked;
    }, STEP_MS);
    if (result === undefined) throw new Error(`the node is down:\n${machine.console.slice(-3000)}`);
    return result;
  }
}
