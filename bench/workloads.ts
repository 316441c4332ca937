import type { KubeClient } from "@slipway/kube";
import { type Draft, keyOf, Namespace, type PodTemplateSpec, Rollout } from "@slipway/resources";
import type { Follower } from "./follower.ts";
import { timed } from "./statistics.ts";

const IN_FLIGHT = 16;

export function templateOf(app: string, version: number): PodTemplateSpec {
  return { metadata: { labels: { app } }, spec: { containers: [{ name: "app", image: `app:${version}` }] } };
}

export function rolloutOf(
  namespace: string,
  name: string,
  replicas: number,
  canary: object = {},
): Draft<Rollout> {
  const spec = { replicas, selector: { matchLabels: { app: name } }, template: templateOf(name, 1) };
  return { metadata: { namespace, name }, spec: { ...spec, strategy: { canary } } };
}

export function release(
  client: KubeClient,
  namespace: string,
  name: string,
  version: number,
): Promise<Rollout> {
  return client.patch(Rollout, { namespace, name }, { spec: { template: templateOf(name, version) } });
}

/** Resolves when the Rollout is healthy at this generation, with no older pod. */
export function settled(rollouts: Follower<Rollout>, { metadata }: Rollout): Promise<Rollout> {
  return rollouts.until(
    keyOf(metadata),
    ({ spec, status = {} }) =>
      Number(status.observedGeneration) >= (metadata.generation ?? 0) &&
      status.phase === "Healthy" &&
      (status.replicas ?? 0) === spec.replicas,
  );
}

export async function deploy(
  client: KubeClient,
  rollouts: Follower<Rollout>,
  drafts: readonly Draft<Rollout>[],
): Promise<void> {
  const created = await forEach(drafts, (draft) => client.create(Rollout, draft));
  await Promise.all(created.map((each) => settled(rollouts, each)));
}

/** Releases each of these again as soon as it has settled, until the function returned is called. */
export function keepUpdating(
  client: KubeClient,
  rollouts: Follower<Rollout>,
  names: readonly string[],
  onUpdated: (ms: number) => void = () => {},
): () => Promise<unknown> {
  const stopped = new AbortController();
  const updating = Promise.all(
    names.map(async (name) => {
      // No earlier call has used these versions, so none is a rollback.
      for (let version = Date.now(); !stopped.signal.aborted; version++)
        onUpdated(
          await timed(async () => settled(rollouts, await release(client, "default", name, version))),
        );
    }),
  );
  return () => {
    stopped.abort();
    return updating;
  };
}

export function createNamespaces(client: KubeClient, names: readonly string[]): Promise<unknown> {
  return forEach(names, (name) => client.create(Namespace, { metadata: { name } }));
}

export function namesOf(count: number, stem = "app"): string[] {
  return Array.from({ length: count }, (_, index) => `${stem}-${index}`);
}

/** A few at a time, as a controller would. */
export async function forEach<T, Result>(
  items: readonly T[],
  work: (item: T) => Promise<Result>,
): Promise<Result[]> {
  const [waiting, results] = [items.entries(), [] as Result[]];
  const worker = async (): Promise<void> => {
    for (const [index, item] of waiting) results[index] = await work(item);
  };
  await Promise.all(Array.from({ length: IN_FLIGHT }, worker));
  return results;
}
