// 100 Rollouts of 5 pods get a new image, against the same as Deployments, and against Argo Rollouts.
import { type Deployment as DeploymentObject, Deployment, keyOf } from "@slipway/resources";
import { Follower } from "./follower.ts";
import { withArgoRollouts } from "./peers/argo-rollouts.ts";
import { APPS, deployFleet, type Fleet, PODS } from "./release-all.ts";
import { type BenchSandbox, type Figures, inSandbox, type Options } from "./sandbox.ts";
import { inRounds, ratios, timed } from "./statistics.ts";
import type { Usage } from "./usage.ts";
import { createNamespaces, forEach, templateOf } from "./workloads.ts";

const namespace = "deployments";

export function roll(options: Options): Promise<Figures> {
  const { external, peer } = options;
  const services = external ? [] : ["gateway", "traffic", "analysis"];
  return inSandbox(
    ["stages=0", "ibu=0"],
    async (sandbox) => {
      const fleet = await deployFleet(sandbox);
      const baseline = await deployBaseline(sandbox);

      const figures = await inRounds(async (round) => {
        await sandbox.quiet();
        const whole = sandbox.usageOf(...services, "nats");
        const cpuBefore = whole.cpuSeconds();
        const { cpuSeconds, ...ours } = await fleet.releaseAll(sandbox.usageOf(...services));
        return {
          ...ours,
          ...(!external && {
            ownCpuSeconds: cpuSeconds,
            wholeCpuSeconds: whole.cpuSeconds() - cpuBefore,
            ownMiB: whole.peakMiB(),
          }),
          // The baseline must not pay for Slipway watching its ReplicaSets.
          ...(await sandbox.without(services, () => baseline.releaseAll(round + 1))),
          ...(peer !== undefined &&
            (await withArgoRollouts(peer, { sandbox, services }, (usage) => peerRound(fleet, usage)))),
        };
      });
      for (const each of [fleet, baseline]) each.stop();
      return {
        ...figures,
        ...ratios(figures, {
          wallRatio: ["wallSeconds", "baselineSeconds"],
          peerWallRatio: ["wallSeconds", "peerSeconds"],
          peerCpuRatio: ["ownCpuSeconds", "peerCpuSeconds"],
          peerWholeCpuRatio: ["wholeCpuSeconds", "peerWholeCpuSeconds"],
        }),
      };
    },
    options,
  );
}

async function peerRound(fleet: Fleet, usage: Usage): Promise<Figures> {
  const cpuBefore = usage.cpuSeconds();
  const { wallSeconds, cpuSeconds, writesEach, eventsEach } = await fleet.releaseAll(usage);
  return {
    peerSeconds: wallSeconds,
    peerCpuSeconds: cpuSeconds,
    peerWholeCpuSeconds: usage.cpuSeconds() - cpuBefore,
    peerMiB: usage.peakMiB(),
    peerWritesEach: writesEach,
    peerEventsEach: eventsEach,
  };
}

interface Baseline {
  releaseAll(version: number): Promise<Figures>;
  stop(): void;
}

async function deployBaseline(sandbox: BenchSandbox): Promise<Baseline> {
  const { client } = sandbox;
  const deployments = new Follower(client, Deployment);
  const rolledOut = ({ metadata }: DeploymentObject): Promise<unknown> =>
    deployments.until(
      keyOf(metadata),
      ({ status = {} }) =>
        status.observedGeneration === metadata.generation &&
        [status.replicas, status.updatedReplicas, status.availableReplicas].every((count) => count === PODS),
    );

  await createNamespaces(client, [namespace]);
  await forEach(APPS, async (name) => {
    const spec = { replicas: PODS, selector: { matchLabels: { app: name } }, template: templateOf(name, 1) };
    await rolledOut(await client.create(Deployment, { metadata: { namespace, name }, spec }));
  });

  return {
    async releaseAll(version) {
      const count = sandbox.countWrites(/deployment-controller/);
      const ms = await timed(async () => {
        const patched = await forEach(APPS, (name) =>
          client.patch(Deployment, { namespace, name }, { spec: { template: templateOf(name, version) } }),
        );
        await Promise.all(patched.map(rolledOut));
      });
      await sandbox.quiet();
      return { baselineSeconds: ms / 1000, baselineWritesEach: (await count()).writes / APPS.length };
    },
    stop: () => deployments.stop(),
  };
}
