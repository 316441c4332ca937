// What the loads on the API and the bus have in common.
import { readFileSync } from "node:fs";
import { Connection } from "@slipway/api";
import { collectionPath } from "@slipway/kube";
import { ReplicaSet } from "@slipway/resources";
import type { BenchSandbox } from "../sandbox.ts";
import { forEach, templateOf } from "../workloads.ts";

export const VIEWERS = 200;

/** To the gateway, as the administrator. */
export function connect(sandbox: BenchSandbox): Connection {
  const { SLIPWAY_ADDRESS: address, SLIPWAY_CA_FILE: caFile, SLIPWAY_TOKEN: token } = sandbox.read().env;
  return new Connection({ address, ca: readFileSync(caFile), token: () => token, timeoutMs: 60_000 });
}

/** Empty ReplicaSets that belong to no Rollout. */
export async function createUnrelatedSets(
  { client }: BenchSandbox,
  namespace: string,
  names: readonly string[],
): Promise<void> {
  await forEach(names, (name) =>
    client.create(ReplicaSet, {
      metadata: { namespace, name, labels: { app: name, unrelated: "true" } },
      spec: { replicas: 0, selector: { matchLabels: { app: name } }, template: templateOf(name, 1) },
    }),
  );
}

export async function deleteUnrelatedSets({ client }: BenchSandbox, namespace: string): Promise<void> {
  const path = collectionPath(ReplicaSet, namespace);
  await client.call({ method: "DELETE", path, query: { labelSelector: "unrelated" }, timeoutMs: 300_000 });
}

export async function everyCacheIsFresh(sandbox: BenchSandbox): Promise<void> {
  for (const service of ["analysis", "traffic"])
    await sandbox.untilMetrics(service, { slipway_cache_fresh: 1 });
}
