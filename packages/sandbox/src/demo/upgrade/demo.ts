import { messageOf, sleep } from "@slipway/async";
import { IBU_NAME, type IbuStage, ImageBasedUpgrade } from "@slipway/resources";
import { toStderr } from "../../progress.ts";
import type { DemoContext } from "../sandbox.ts";
import type { UpgradableNode } from "./node.ts";

const POLL_MS = 100;
const STAGE_TIMEOUT_MS = 180_000;
const REF = { name: IBU_NAME };

/** Requests stages, prints their progress, and reboots the node when the service requests it. */
export class UpgradeDemo {
  readonly #context: DemoContext;
  readonly #node: UpgradableNode;
  readonly #boots = ["demo"];

  constructor(context: DemoContext, node: UpgradableNode) {
    this.#context = context;
    this.#node = node;
  }

  get booted(): string | undefined {
    return this.#boots.at(-1);
  }

  hasBooted(stateroot: string): boolean {
    return this.#boots.includes(stateroot);
  }

  async stage(stage: IbuStage, ends: "True" | "False"): Promise<void> {
    await this.#context.client.patch(ImageBasedUpgrade, REF, { spec: { stage } });
    await this.until(stage, ends);
  }

  /** Waits until the stage's Completed condition has this status, and Idle is allowed or reached. */
  async until(stage: IbuStage, ends: "True" | "False"): Promise<void> {
    const { client, narrator } = this.#context;
    const [progress, completion] =
      stage === "Idle" ? [stage, stage] : [`${stage}InProgress`, `${stage}Completed`];
    const giveUpAt = performance.now() + STAGE_TIMEOUT_MS;
    for (; performance.now() < giveUpAt; await sleep(POLL_MS, undefined)) {
      await this.#rebootIfAsked();
      const { metadata, status } = (await client.get(ImageBasedUpgrade, REF)) ?? {};
      const find = (type: string): { status: string; reason: string; message: string } | undefined =>
        status?.conditions?.find((each) => each.type === type);
      const { reason = "", message } = find(progress) ?? {};
      if (message === undefined || status?.observedGeneration !== metadata?.generation) continue;

      const [isDone, hasFailed] = [find(completion)?.status === "True", reason.endsWith("Failed")];
      narrator.tell([
        { key: stage, topic: stage, text: message, tone: isDone ? "good" : hasFailed ? "bad" : "plain" },
      ]);
      if (!isDone && !hasFailed) continue;
      if (isDone !== (ends === "True")) throw new Error(`${stage} did not end as told: ${message}`);
      if (isDone || status?.validNextStages?.includes("Idle")) return;
    }
    throw new Error(`${stage} did not end within ${STAGE_TIMEOUT_MS / 1000} s`);
  }

  async rebootOnRequest(signal: AbortSignal): Promise<void> {
    for (; !signal.aborted; await sleep(POLL_MS, signal))
      await this.#rebootIfAsked().catch((error: unknown) =>
        toStderr(`the reboot failed: ${messageOf(error)}`),
      );
  }

  async #rebootIfAsked(): Promise<void> {
    if (!this.#node.host.rebootRequested()) return;
    const { stateroot } = await this.#node.standInForReboot();
    this.#boots.push(stateroot);
    this.#context.narrator.tell([
      { key: "boot", topic: "reboot", text: `booted stateroot ${stateroot}`, tone: "quiet" },
    ]);
  }
}
