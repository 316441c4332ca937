// From a metric's failing reply until the router has weight 0, among 1,000 other Rollouts of which 20 keep updating.
import { sleep } from "@slipway/async";
import { Rollout } from "@slipway/resources";
import { Follower } from "./follower.ts";
import { type Figures, inSandbox, type Options } from "./sandbox.ts";
import { median, percentile, timed } from "./statistics.ts";
import { Victims } from "./victim.ts";
import { deploy, keepUpdating, namesOf, rolloutOf } from "./workloads.ts";

const namespace = "default";
const SAMPLES = 100;
/** Several take turns, so that one gets ready while another is measured. */
const VICTIMS = namesOf(4, "victim");
const UPDATING = namesOf(20, "busy");

export function abort(options: Options): Promise<Figures> {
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
      await sandbox.quiet();

      const [aborts, patches]: [number[], number[]] = [[], []];
      const stopUpdating = keepUpdating(client, rollouts, UPDATING);
      let turn: Promise<unknown> = Promise.resolve();
      async function sample(name: string): Promise<void> {
        const failMetric = await victims.arm(name);
        await (turn = turn.then(async () => {
          const status = { HPAReplicas: patches.length + 1 };
          patches.push(
            await timed(() =>
              client.patch(Rollout, { namespace, name: "app-0" }, { status }, { subresource: "status" }),
            ),
          );
          await sleep(50, undefined);
          aborts.push(await failMetric());
        }));
      }
      await Promise.all(
        VICTIMS.map(async (name) => {
          for (let index = 0; index < SAMPLES / VICTIMS.length; index++) await sample(name);
        }),
      );

      await stopUpdating();
      victims.close();
      const [p50Ms, p99Ms] = [median(aborts), percentile(aborts, 0.99)];
      const [baselineP50Ms, baselineP99Ms] = [median(patches), percentile(patches, 0.99)];
      return {
        p50Ms,
        p99Ms,
        baselineP50Ms,
        baselineP99Ms,
        p50Ratio: p50Ms / baselineP50Ms,
        p99Ratio: p99Ms / baselineP99Ms,
      };
    },
    options,
  );
}
