// From a metric's failing reply until the router has weight 0, among 1,000 other Rollouts of which 20 keep updating.
import { sleep } from "@slipway/async";
import { Rollout } from "@slipway/resources";
import { Follower } from "./follower.ts";
import { withArgoRollouts } from "./peers/argo-rollouts.ts";
import { type Figures, inSandbox, type Options } from "./sandbox.ts";
import { inRounds, median, percentile, ratios, timed } from "./statistics.ts";
import type { Usage } from "./usage.ts";
import { Victims } from "./victim.ts";
import { deploy, keepUpdating, namesOf, rolloutOf } from "./workloads.ts";

const namespace = "default";
const SAMPLES_IN_ROUND = 36;
/** Several take turns, so that one gets ready while another is measured. */
const VICTIMS = namesOf(4, "victim");
const UPDATING = namesOf(20, "busy");
const SERVICES = ["gateway", "traffic", "analysis"];

interface Round {
  readonly aborts: readonly number[];
  readonly patches: readonly number[];
  readonly cpuSeconds: number;
  /** How fast the other Rollouts were updated meanwhile. */
  readonly updatesPerSecond: number;
}

export function abort(options: Options): Promise<Figures> {
  const { peer } = options;
  return inSandbox(
    ["stages=0", "ibu=0"],
    async (sandbox) => {
      const { client } = sandbox;
      const rollouts = new Follower(client, Rollout);
      const victims = new Victims(client, namespace, rollouts);
      await victims.deploy(VICTIMS);
      await deploy(client, rollouts, [
        ...UPDATING.map((name) => rolloutOf(namespace, name, 5)),
        ...namesOf(980).map((name) => rolloutOf(namespace, name, 0)),
      ]);

      let patchCount = 0;
      const patchStatus = (): Promise<unknown> =>
        client.patch(
          Rollout,
          { namespace, name: "app-0" },
          { status: { HPAReplicas: ++patchCount } },
          { subresource: "status" },
        );

      async function round(usage: Usage, runPhase: string): Promise<Round> {
        await sandbox.quiet();
        const [aborts, patches]: [number[], number[]] = [[], []];
        const cpuBefore = usage.cpuSeconds();
        let updates = 0;
        const stopUpdating = keepUpdating(client, rollouts, UPDATING, () => updates++);
        let turn: Promise<unknown> = Promise.resolve();
        async function sample(name: string): Promise<void> {
          for (let index = 0; index < SAMPLES_IN_ROUND / VICTIMS.length; index++) {
            const failMetric = await victims.arm(name, runPhase);
            await (turn = turn.then(async () => {
              patches.push(await timed(patchStatus));
              await sleep(50, undefined);
              aborts.push(await failMetric());
            }));
          }
        }
        const ms = await timed(() => Promise.all(VICTIMS.map(sample)));
        const figures = {
          cpuSeconds: usage.cpuSeconds() - cpuBefore,
          updatesPerSecond: updates / (ms / 1000),
        };
        await stopUpdating();
        return { aborts, patches, ...figures };
      }

      async function peerRound(usage: Usage): Promise<Figures> {
        // Argo Rollouts gives a run no phase until its first measurement has returned.
        const { aborts, patches, cpuSeconds, updatesPerSecond } = await round(usage, "");
        return {
          peerP50Ms: median(aborts),
          peerBaselineP50Ms: median(patches),
          peerUpdatesPerSecond: updatesPerSecond,
          peerCpuSeconds: cpuSeconds,
          peerMiB: usage.peakMiB(),
        };
      }

      const ours: Round[] = [];
      const medians = await inRounds(async () => {
        const own = await round(sandbox.usageOf(...SERVICES), "Running");
        ours.push(own);
        return {
          p50Ms: median(own.aborts),
          baselineP50Ms: median(own.patches),
          updatesPerSecond: own.updatesPerSecond,
          ownCpuSeconds: own.cpuSeconds,
          ownMiB: sandbox.usageOf(...SERVICES, "nats").peakMiB(),
          ...(peer !== undefined &&
            (await withArgoRollouts(peer, { sandbox, services: SERVICES }, peerRound))),
        };
      });
      victims.close();

      const p99Of = (samples: "aborts" | "patches"): number =>
        percentile(
          ours.flatMap((each) => each[samples]),
          0.99,
        );
      const figures = { ...medians, p99Ms: p99Of("aborts"), baselineP99Ms: p99Of("patches") };
      return {
        ...figures,
        ...ratios(figures, {
          p50Ratio: ["p50Ms", "baselineP50Ms"],
          p99Ratio: ["p99Ms", "baselineP99Ms"],
          peerP50Ratio: ["p50Ms", "peerP50Ms"],
        }),
      };
    },
    options,
  );
}
