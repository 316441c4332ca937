// The work of `roll` and `crowd`: 100 Rollouts of 5 pods get a new image.
import { Rollout } from "@slipway/resources";
import { Follower } from "./follower.ts";
import { type BenchSandbox, CONTROLLER } from "./sandbox.ts";
import { timed } from "./statistics.ts";
import type { Usage } from "./usage.ts";
import { createNamespaces, deploy, forEach, namesOf, release, rolloutOf, settled } from "./workloads.ts";

export const APPS = namesOf(100);
export const PODS = 5;
const NAMESPACE = "rollouts";

export interface Released {
  readonly wallSeconds: number;
  /** Until the last Rollout has settled. */
  readonly cpuSeconds: number;
  readonly writesEach: number;
  readonly eventsEach: number;
  readonly lateEventsEach: number;
  readonly quietAfterSeconds: number;
}

export interface Fleet {
  /** Resolves once the last Event is written too. */
  releaseAll(usage: Usage): Promise<Released>;
  stop(): void;
}

export async function deployFleet(sandbox: BenchSandbox): Promise<Fleet> {
  const { client } = sandbox;
  const rollouts = new Follower(client, Rollout);
  await createNamespaces(client, [NAMESPACE]);
  await deploy(
    client,
    rollouts,
    APPS.map((name) => rolloutOf(NAMESPACE, name, PODS)),
  );
  await sandbox.quiet();

  let version = 1;
  return {
    async releaseAll(usage) {
      version++;
      const count = sandbox.countWrites(CONTROLLER);
      const cpuBefore = usage.cpuSeconds();
      const wallMs = await timed(async () => {
        const released = await forEach(APPS, (name) => release(client, NAMESPACE, name, version));
        await Promise.all(released.map((each) => settled(rollouts, each)));
      });
      const cpuSeconds = usage.cpuSeconds() - cpuBefore;
      const { events: eventsInTime } = await count();
      const trailMs = await timed(() => sandbox.quiet());
      const { writes, events } = await count();
      return {
        wallSeconds: wallMs / 1000,
        cpuSeconds,
        writesEach: writes / APPS.length,
        eventsEach: events / APPS.length,
        lateEventsEach: (events - eventsInTime) / APPS.length,
        quietAfterSeconds: trailMs / 1000,
      };
    },
    stop: () => rollouts.stop(),
  };
}
