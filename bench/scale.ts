// 1,000 and then 10,000 settled Rollouts with 3 ReplicaSets and no pods each: memory, restarts, and what one update then takes.
import { sleep } from "@slipway/async";
import type { KubeClient } from "@slipway/kube";
import { controllerReference, isControlledBy, ReplicaSet, Rollout } from "@slipway/resources";
import { Follower } from "./follower.ts";
import { withArgoRollouts } from "./peers/argo-rollouts.ts";
import { type BenchSandbox, CONTROLLER, type Figures, inSandbox, type Options, until } from "./sandbox.ts";
import { inRounds, median, timed } from "./statistics.ts";
import { createNamespaces, deploy, forEach, namesOf, release, rolloutOf, settled } from "./workloads.ts";

const APPS = namesOf(100);
const TEAMS = namesOf(99, "team");
const SERVICES = ["gateway", "traffic", "analysis", "stages", "ibu"];
const CACHING = ["traffic", "analysis"];

export function scale(options: Options): Promise<Figures> {
  return inSandbox(
    [],
    async (sandbox) => {
      const { client } = sandbox;
      const rollouts = new Follower(client, Rollout);
      await deploy(client, rollouts, [
        rolloutOf("default", "probe", 5),
        ...APPS.map((name) => rolloutOf("default", name, 0)),
      ]);
      for (const version of [2, 3])
        await forEach(APPS, async (name) =>
          settled(rollouts, await release(client, "default", name, version)),
        );
      rollouts.stop();

      let version = 1;
      async function medianUpdateMs(): Promise<number> {
        const times = [];
        for (let count = 0; count < 21; count++)
          times.push(await timed(() => updateProbe(client, ++version)));
        return median(times);
      }
      async function updateMsWith(teams: readonly string[]): Promise<number> {
        await sandbox.kill(...SERVICES);
        await copyDefaultTo(client, teams);
        await sandbox.quiet();
        await sandbox.start("nats", ...SERVICES);
        await sandbox.caughtUp(CACHING);
        return medianUpdateMs();
      }
      const smallUpdateMs = await updateMsWith(TEAMS.slice(0, 9));
      const updateMs = await updateMsWith(TEAMS.slice(9));
      await sandbox.quiet();

      const peaks = new Map<string, number>();
      const count = sandbox.countWrites(CONTROLLER);
      const rechecks: number[] = [];
      const startCosts: number[] = [];
      async function secondsToRestart(name: string): Promise<number> {
        const times = [];
        for (let round = 0; round < 3; round++) {
          notePeaks(sandbox, peaks);
          times.push(await timed(() => restart(sandbox, name)));
          const recheckMs = await timed(() => sandbox.caughtUp(CACHING));
          if (name === "analysis") rechecks.push(recheckMs / 1000);
          if (name === "analysis") startCosts.push(sandbox.usageOf(name).cpuSeconds());
        }
        console.error(`${name} is back after ${times.map(Math.round).join(", ")} ms`);
        return median(times) / 1000;
      }
      const readySeconds = Math.max(await secondsToRestart("analysis"), await secondsToRestart("traffic"));
      const [gatewayReadySeconds, natsReadySeconds] = [
        await secondsToRestart("gateway"),
        await secondsToRestart("nats"),
      ];
      notePeaks(sandbox, peaks);
      const rssMiB = [...peaks.values()].reduce((sum, each) => sum + each);
      const { writes: restartWrites } = await count();

      const { peer } = options;
      const theirs =
        peer === undefined
          ? undefined
          : await inRounds(() =>
              withArgoRollouts(peer, { sandbox, services: ["gateway", ...CACHING] }, async (usage) => ({
                peerUpdateMs: await medianUpdateMs(),
                peerCpuSeconds: usage.cpuSeconds(),
                peerMiB: usage.peakMiB(),
              })),
            );
      return {
        rssMiB,
        ...Object.fromEntries([...peaks].map(([name, peak]) => [`${name}MiB`, peak])),
        readySeconds,
        recheckSeconds: median(rechecks),
        analysisCpuSeconds: median(startCosts),
        gatewayReadySeconds,
        natsReadySeconds,
        restartWrites,
        updateMs,
        smallUpdateMs,
        updateRatio: updateMs / smallUpdateMs,
        ...(theirs && { ...theirs, peerMemoryRatio: rssMiB / theirs.peerMiB }),
      };
    },
    options,
  );
}

/** Far quicker than releasing each three times, and the same to Slipway. */
async function copyDefaultTo(client: KubeClient, teams: readonly string[]): Promise<void> {
  const sets = await client.list(ReplicaSet, { namespace: "default" });
  const originals = (await client.list(Rollout, { namespace: "default" })).filter(
    ({ spec }) => spec.replicas === 0,
  );
  await createNamespaces(client, teams);
  for (const namespace of teams) {
    await forEach(originals, async (original) => {
      const {
        metadata: { name, annotations = {} },
        spec,
      } = original;
      const copy = await client.create(Rollout, { metadata: { namespace, name, annotations }, spec });
      const status = { ...original.status, observedGeneration: "1" };
      await client.patch(Rollout, copy.metadata, { status }, { subresource: "status" });
      for (const set of sets.filter((each) => isControlledBy(each, original))) {
        const { uid: _uid, resourceVersion: _version, ...kept } = set.metadata;
        const metadata = {
          ...kept,
          namespace,
          ownerReferences: [controllerReference(copy)],
          managedFields: undefined,
        };
        await client.create(ReplicaSet, { metadata, spec: set.spec });
      }
    });
    process.stderr.write(".");
  }
  console.error();
}

/** By polling: a watch would have this process hold every Rollout. */
async function updateProbe(client: KubeClient, version: number): Promise<void> {
  const { metadata } = await release(client, "default", "probe", version);
  for (; ; await sleep(20, undefined)) {
    const { status = {} } = (await client.get(Rollout, metadata)) ?? {};
    if (
      Number(status.observedGeneration) >= (metadata.generation ?? 0) &&
      status.phase === "Healthy" &&
      status.replicas === 5
    )
      return;
  }
}

/** Until the caches are fresh again, which the readiness probe does not wait for without end. */
async function restart(sandbox: BenchSandbox, name: string): Promise<void> {
  const syncs = (): number => sandbox.logged("gateway", '"kind":"ReplicaSet","msg":"listed"');
  const before = syncs();
  await sandbox.start(name);
  if (name === "gateway" || name === "nats") await until("the gateway has listed", () => syncs() > before);
  for (const service of CACHING) await sandbox.untilMetrics(service, { slipway_cache_fresh: 1 });
}

function notePeaks(sandbox: BenchSandbox, peaks: Map<string, number>): void {
  for (const name of [...SERVICES, "nats"])
    peaks.set(name, Math.max(peaks.get(name) ?? 0, sandbox.usageOf(name).peakMiB()));
}
