// 200 WatchResources calls at once over 500 ReplicaSets, made again as soon as all have synced.
import { EventEmitter, once } from "node:events";
import { ResourceServiceService } from "@slipway/api/gateway";
import { ReplicaSet } from "@slipway/resources";
import { createNamespaces, namesOf } from "../workloads.ts";
import type { Disturbance } from "./disturbance.ts";
import { connect, createUnrelatedSets, deleteUnrelatedSets, VIEWERS } from "./viewers.ts";

const namespace = "resource-watches";
const SETS = 500;
const INTERRUPTION = "cannot publish";

export const resourceWatches: Disturbance = {
  name: "resourceWatches",
  async prepare(sandbox) {
    await createNamespaces(sandbox.client, [namespace]);
    await createUnrelatedSets(sandbox, namespace, namesOf(SETS, "unrelated"));
    const connection = connect(sandbox);
    const api = connection.client(ResourceServiceService);
    const request = { group: ReplicaSet.group, kind: ReplicaSet.kind, namespace };
    const progress = new EventEmitter();
    const stopped = new AbortController();
    let [rounds, interruptions] = [0, 0];
    let failure: Promise<unknown> = Promise.resolve();

    async function watchUntilSynced(): Promise<void> {
      const names = new Set<string>();
      for await (const { item } of api.watchResources(request)) {
        if (item?.$case !== "event") break;
        names.add(item.value.name);
        progress.emit("event");
      }
      if (names.size !== SETS) throw new Error(`a call synced with ${names.size} of ${SETS} ReplicaSets`);
    }
    async function keepWatching(): Promise<void> {
      for (; !stopped.signal.aborted; rounds++)
        await Promise.all(Array.from({ length: VIEWERS }, watchUntilSynced));
    }

    return {
      async start() {
        interruptions = sandbox.logged("gateway", INTERRUPTION);
        failure = keepWatching().catch((error: unknown) => error);
        // Opening the calls keeps this process busy, and it must be free to time an abort.
        await Promise.race([once(progress, "event"), failure]);
      },
      async stop() {
        stopped.abort();
        const cause = await failure;
        connection.close();
        await deleteUnrelatedSets(sandbox, namespace);
        if (cause !== undefined) throw new Error("a WatchResources call failed", { cause });
        if (sandbox.logged("gateway", INTERRUPTION) > interruptions)
          throw new Error("the gateway's publishing was interrupted");
        return { figures: { rounds } };
      },
    };
  },
};
