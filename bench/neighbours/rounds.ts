import { sleep } from "@slipway/async";
import { Rollout } from "@slipway/resources";
import { Follower } from "../follower.ts";
import type { BenchSandbox } from "../sandbox.ts";
import { Victims } from "../victim.ts";
import { createNamespaces, deploy, keepUpdating, namesOf, rolloutOf } from "../workloads.ts";
import type { Load, LoadReport } from "./disturbance.ts";

const NAMESPACE = "innocent";
const VICTIMS = namesOf(10, "victim");
/** Not a whole second, so that the aborts meet every phase of a load that repeats each second. */
const GAP_MS = 1100;

/** Times rounds of one team's aborts, while a third team's Rollouts keep updating. */
export class Rounds {
  readonly victims: Victims;
  readonly #sandbox: BenchSandbox;
  readonly #rollouts: Follower<Rollout>;
  readonly #updating: readonly string[];

  constructor(sandbox: BenchSandbox, updating: number) {
    this.#sandbox = sandbox;
    this.#rollouts = new Follower(sandbox.client, Rollout);
    this.#updating = namesOf(updating, "busy");
    this.victims = new Victims(sandbox.client, NAMESPACE, this.#rollouts);
  }

  async deploy(): Promise<void> {
    const { client } = this.#sandbox;
    await createNamespaces(client, [NAMESPACE]);
    await this.victims.deploy(VICTIMS);
    await deploy(
      client,
      this.#rollouts,
      this.#updating.map((name) => rolloutOf("default", name, 5)),
    );
  }

  /** Brings every victim to its gate, starts the load, and fails their metrics one after another. */
  async time(name: string, load?: Load): Promise<LoadReport & { times: number[] }> {
    const aborts = await Promise.all(VICTIMS.map((victim) => this.victims.arm(victim)));
    await this.#sandbox.quiet();
    const stopUpdating = keepUpdating(this.#sandbox.client, this.#rollouts, this.#updating);
    await load?.start();
    const pending: Promise<number>[] = [];
    for (const abort of aborts) {
      pending.push(abort());
      await sleep(GAP_MS, undefined);
    }
    const times = await Promise.all(pending);
    console.error(`${name}: ${times.map(Math.round).join(" ")} ms`);
    const [report] = await Promise.all([load?.stop(), stopUpdating()]);
    return { ...report, times };
  }
}
