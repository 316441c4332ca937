// What 20,000 pods that belong to no Rollout, and keep changing, add to the CPU and memory of `roll`.
import { sleep } from "@slipway/async";
import type { KubeClient } from "@slipway/kube";
import { Pod } from "@slipway/resources";
import { deployFleet, type Fleet } from "./release-all.ts";
import { type BenchSandbox, type Figures, inSandbox, type Options } from "./sandbox.ts";
import { inRounds } from "./statistics.ts";
import { memoryOf } from "./usage.ts";
import { forEach, namesOf, templateOf } from "./workloads.ts";

const namespace = "default";
const STRANGERS = namesOf(20_000, "stranger");
const CHANGES_PER_SECOND = 20;
const SERVICES = ["gateway", "traffic", "analysis"];

interface Cost {
  readonly cpuSeconds: number;
  readonly analysisMiB: number;
  readonly trafficMiB: number;
}

/** Two sandboxes do each round at the same time, since the machine's speed varies by more than is to be measured. */
export function crowd(options: Options): Promise<Figures> {
  const replicas = ["stages=0", "ibu=0"];
  return inSandbox(
    replicas,
    (alone) => inSandbox(replicas, (crowded) => compare(alone, crowded), options),
    options,
  );
}

async function compare(alone: BenchSandbox, crowded: BenchSandbox): Promise<Figures> {
  const [aloneFleet, crowdedFleet] = await Promise.all([deployFleet(alone), deployFleet(crowded)]);
  await addStrangers(crowded.client);

  async function round(): Promise<Figures> {
    const [without, within] = await Promise.all([costOf(aloneFleet, alone), costOf(crowdedFleet, crowded)]);
    return {
      aloneCpuSeconds: without.cpuSeconds,
      ...within,
      cpuRatio: within.cpuSeconds / without.cpuSeconds,
      analysisMemoryRatio: within.analysisMiB / without.analysisMiB,
      trafficMemoryRatio: within.trafficMiB / without.trafficMiB,
    };
  }

  const stopped = new AbortController();
  const changing = keepChanging(crowded.client, stopped.signal);
  const figures = await inRounds(round);
  stopped.abort();
  for (const fleet of [aloneFleet, crowdedFleet]) fleet.stop();
  return { ...figures, changesPerSecond: await changing };
}

async function costOf(fleet: Fleet, sandbox: BenchSandbox): Promise<Cost> {
  const { cpuSeconds } = await fleet.releaseAll(sandbox.usageOf(...SERVICES));
  return {
    cpuSeconds,
    analysisMiB: memoryOf(sandbox.pidOf("analysis"), "VmHWM"),
    trafficMiB: memoryOf(sandbox.pidOf("traffic"), "VmHWM"),
  };
}

/** They are on a node that does not exist, so that the simulated one has nothing to do. */
async function addStrangers(client: KubeClient): Promise<void> {
  const { metadata, spec } = templateOf("stranger", 1);
  await forEach(STRANGERS, (name) =>
    client.create(Pod, {
      metadata: { labels: metadata?.labels ?? {}, namespace, name },
      spec: { containers: spec?.containers ?? [], nodeName: "elsewhere" },
    }),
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
