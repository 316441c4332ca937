// With the bus down, an abort among 5,000 unrelated ReplicaSets of its own namespace, against one among 50.
import { sleep } from "@slipway/async";
import { collectionPath } from "@slipway/kube";
import { Rollout } from "@slipway/resources";
import type { BenchSandbox, Figures } from "../sandbox.ts";
import { median } from "../statistics.ts";
import { type Abort, Victims } from "../victim.ts";
import { createNamespaces, namesOf } from "../workloads.ts";
import { createUnrelatedSets, deleteUnrelatedSets, everyCacheIsFresh } from "./viewers.ts";

const NAMES = namesOf(9, "victim");
/** Lets the last abort finish scaling, so that the next does not pay for it. */
const REST_MS = 500;

interface Crowd {
  readonly namespace: string;
  readonly victims: Victims;
  readonly aborts: Abort[];
  readonly times: number[];
}

export async function busDown(sandbox: BenchSandbox): Promise<Figures> {
  const [few, many] = [await armedAmong(50, sandbox), await armedAmong(5000, sandbox)];
  await sandbox.quiet();
  await sandbox.kill("nats");
  try {
    for (const service of ["analysis", "traffic"])
      await sandbox.untilMetrics(service, { slipway_cache_fresh: 0 });
    // The two take turns, so that a busy moment of the machine costs both alike.
    for (const index of NAMES.keys()) {
      for (const { aborts, times } of [few, many]) {
        await sleep(REST_MS, undefined);
        times.push((await aborts[index]?.()) ?? Number.NaN);
      }
    }
  } finally {
    for (const { namespace, victims } of [few, many]) {
      victims.close();
      await sandbox.client.call({ method: "DELETE", path: collectionPath(Rollout, namespace) });
      await deleteUnrelatedSets(sandbox, namespace);
    }
    await sandbox.start("nats");
    await everyCacheIsFresh(sandbox);
  }
  const [busDownAmong50Ms, busDownAmong5000Ms] = [median(few.times), median(many.times)];
  return { busDownRatio: busDownAmong5000Ms / busDownAmong50Ms, busDownAmong50Ms, busDownAmong5000Ms };
}

async function armedAmong(sets: number, sandbox: BenchSandbox): Promise<Crowd> {
  const namespace = `among-${sets}`;
  await createNamespaces(sandbox.client, [namespace]);
  const victims = new Victims(sandbox.client, namespace);
  await victims.deploy(NAMES);
  const aborts = await Promise.all(NAMES.map((name) => victims.arm(name)));
  await createUnrelatedSets(sandbox, namespace, namesOf(sets, "unrelated"));
  return { namespace, victims, aborts, times: [] };
}
