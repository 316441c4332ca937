// What 20,000 pods that belong to no Rollout, and keep changing, add to the CPU and memory of `roll`.
import { sleep } from "@slipway/async";
import type { KubeClient } from "@slipway/kube";
import { Pod } from "@slipway/resources";
import { deployFleet } from "./release-all.ts";
import { type Figures, inSandbox, type Options } from "./sandbox.ts";
import { inRounds } from "./statistics.ts";
import { memoryOf } from "./usage.ts";
import { forEach, namesOf, templateOf } from "./workloads.ts";

const namespace = "default";
const STRANGERS = namesOf(20_000, "stranger");
const CHANGES_PER_SECOND = 20;
const SERVICES = ["gateway", "traffic", "analysis"];

export function crowd(options: Options): Promise<Figures> {
  return inSandbox(
    ["stages=0", "ibu=0"],
    async (sandbox) => {
      const { client } = sandbox;
      const fleet = await deployFleet(sandbox);
      const usage = sandbox.usageOf(...SERVICES);
      const round = async (): Promise<{ cpuSeconds: number; analysisMiB: number; trafficMiB: number }> => ({
        cpuSeconds: (await fleet.releaseAll(usage)).cpuSeconds,
        analysisMiB: memoryOf(sandbox.pidOf("analysis"), "VmHWM"),
        trafficMiB: memoryOf(sandbox.pidOf("traffic"), "VmHWM"),
      });

      // The first round pays for compiling, which would flatter the later ones.
      await round();
      const alone = await inRounds(round);
      // They are on a node that does not exist, so that the simulated one has nothing to do.
      const { metadata, spec } = templateOf("stranger", 1);
      await forEach(STRANGERS, (name) =>
        client.create(Pod, {
          metadata: { labels: metadata?.labels ?? {}, namespace, name },
          spec: { containers: spec?.containers ?? [], nodeName: "elsewhere" },
        }),
      );
      const stopped = new AbortController();
      const changing = keepChanging(client, stopped.signal);
      const crowded = await inRounds(round);
      stopped.abort();
      fleet.stop();
      return {
        aloneCpuSeconds: alone.cpuSeconds,
        ...crowded,
        changesPerSecond: await changing,
        cpuRatio: crowded.cpuSeconds / alone.cpuSeconds,
        analysisMemoryRatio: crowded.analysisMiB / alone.analysisMiB,
        trafficMemoryRatio: crowded.trafficMiB / alone.trafficMiB,
      };
    },
    options,
  );
}

/** Resolves to the rate that it kept up. */
async function keepChanging(client: KubeClient, signal: AbortSignal): Promise<number> {
  const startedAt = performance.now();
  let changes = 0;
  while (!signal.aborted) {
    const names = STRANGERS.slice(changes % STRANGERS.length).slice(0, CHANGES_PER_SECOND);
    const metadata = { labels: { change: String(changes) } };
    const patches = names.map((name) => client.patch(Pod, { namespace, name }, { metadata }));
    await Promise.all([...patches, sleep(1000, signal)]);
    changes += names.length;
  }
  return changes / ((performance.now() - startedAt) / 1000);
}
