// NATS pauses for 10 s, again and again, while 200 streams watch a Rollout that has 500 ReplicaSets beside it.
import { setMaxListeners } from "node:events";
import { RolloutServiceService } from "@slipway/api/analysis";
import { sleep } from "@slipway/async";
import { Rollout } from "@slipway/resources";
import { Follower } from "../follower.ts";
import { until } from "../sandbox.ts";
import { createNamespaces, deploy, namesOf, rolloutOf } from "../workloads.ts";
import type { Disturbance } from "./disturbance.ts";
import { connect, createUnrelatedSets, deleteUnrelatedSets, everyCacheIsFresh, VIEWERS } from "./viewers.ts";

const ref = { namespace: "bus-pause", name: "watched" };
const PAUSE_MS = 10_000;

export const busPause: Disturbance = {
  name: "busPause",
  async prepare(sandbox) {
    const { client } = sandbox;
    const nats = sandbox.read().processes["nats"]?.pid;
    if (nats === undefined) throw new Error("NATS is not running");
    await createNamespaces(client, [ref.namespace]);
    await createUnrelatedSets(sandbox, ref.namespace, namesOf(500, "unrelated"));
    const rollouts = new Follower(client, Rollout);
    await deploy(client, rollouts, [rolloutOf(ref.namespace, ref.name, 1)]);
    rollouts.stop();

    const connection = connect(sandbox);
    const api = connection.client(RolloutServiceService);
    const [pausing, watching] = [new AbortController(), new AbortController()];
    setMaxListeners(0, watching.signal);
    /** Whether each stream's latest view is stale. */
    const stale = new Map<number, boolean | undefined>();
    const failures: unknown[] = [];
    let pauses = Promise.resolve();

    async function watch(viewer: number): Promise<void> {
      for await (const { rollout } of api.watchRollout(ref, { signal: watching.signal }))
        stale.set(viewer, rollout?.stale);
    }
    async function keepPausing(pid: number): Promise<void> {
      while (!pausing.signal.aborted) {
        process.kill(pid, "SIGSTOP");
        await sleep(PAUSE_MS, pausing.signal);
        process.kill(pid, "SIGCONT");
        await sleep(PAUSE_MS, pausing.signal);
      }
    }
    const allAreCurrent = (): Promise<void> =>
      until("every stream has a current view", () => {
        if (failures.length > 0) throw new Error("a stream failed", { cause: failures[0] });
        return [...stale.values()].filter((each) => each === false).length === VIEWERS;
      });

    return {
      async start() {
        for (let viewer = 0; viewer < VIEWERS; viewer++)
          watch(viewer).catch((error: unknown) => failures.push(error));
        await allAreCurrent();
        pauses = keepPausing(nats);
      },
      async stop() {
        pausing.abort();
        await pauses;
        try {
          // The services must recover while the streams are still open.
          await everyCacheIsFresh(sandbox);
          await allAreCurrent();
        } finally {
          watching.abort();
          connection.close();
        }
        await Promise.all([client.delete(Rollout, ref), deleteUnrelatedSets(sandbox, ref.namespace)]);
        return {};
      },
    };
  },
};
