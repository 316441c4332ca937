// 20 minutes of steady updates: the last four minutes against four near the start.
import { sleep } from "@slipway/async";
import { Rollout } from "@slipway/resources";
import { Follower } from "./follower.ts";
import { type Figures, inSandbox, type Options } from "./sandbox.ts";
import { median } from "./statistics.ts";
import { deploy, keepUpdating, namesOf, rolloutOf } from "./workloads.ts";

const APPS = namesOf(2);
const SERVICES = ["gateway", "analysis", "traffic"];
const WINDOWS = 5;
const WINDOW_SECONDS = 240;

export function soak(options: Options): Promise<Figures> {
  return inSandbox(
    ["stages=0", "ibu=0"],
    async (sandbox) => {
      const { client } = sandbox;
      const rollouts = new Follower(client, Rollout);
      await deploy(
        client,
        rollouts,
        APPS.map((name) =>
          rolloutOf("default", name, 5, { steps: [{ setWeight: 40 }, { pause: { duration: 1 } }] }),
        ),
      );
      const times: number[] = [];
      const stop = keepUpdating(client, rollouts, APPS, (ms) => times.push(ms));

      const windows = [];
      while (windows.length < WINDOWS) {
        // The least that a heap holds in minutes is what a collection has left.
        const floors = new Map<string, number>();
        for (const end = Date.now() + WINDOW_SECONDS * 1000; Date.now() < end; await sleep(2000, undefined))
          for (const service of SERVICES) {
            const [bytes = Infinity] = (await sandbox.metrics(service))("nodejs_heap_size_used_bytes");
            floors.set(service, Math.min(floors.get(service) ?? Infinity, bytes / 2 ** 20));
          }
        const heapMiB = [...floors.values()].reduce((sum, each) => sum + each);
        windows.push({ heapMiB, updates: times.length, updateMs: median(times.splice(0)) });
        console.error(JSON.stringify({ ...windows.at(-1), ...Object.fromEntries(floors) }));
      }
      await stop();
      rollouts.stop();

      // In the first, code is still being compiled, and bounded tables are filling.
      const [, early, , , late] = windows;
      if (early === undefined || late === undefined) throw new Error("too few windows");
      return {
        updates: windows.reduce((sum, { updates }) => sum + updates, 0),
        heapMiB: late.heapMiB,
        heapRatio: late.heapMiB / early.heapMiB,
        updateMs: late.updateMs,
        latencyRatio: late.updateMs / early.updateMs,
      };
    },
    options,
  );
}
