import { type ClusterView, type Query, type Reader, satisfies } from "@slipway/cluster";
import type { KubeClient } from "@slipway/kube";
import type { Kind, KubeObject } from "@slipway/resources";

export interface SelectiveQuery<T> extends Query<T> {
  readonly namespace: string;
  /** An object that the plan expects, which is asked for even if the cache lacks it. */
  readonly expected?: string | undefined;
  /** Whether a newer version of this object could change the plan. */
  readonly isDeciding: (object: T) => boolean;
}

/** Past this many, one list costs less than reading each. */
const MAX_SINGLE_READS = 10;

/**
 * For a live list, an API server may decode every object in the namespace, whatever the selector. Counting them costs it
 * next to nothing. So if the cache has as many as the API server, only the deciding objects are read live.
 * An unseen deletion can hide an unseen creation, so a caller must be safe if it learns of a new object late.
 */
export async function listSelectively<T extends KubeObject>(
  kind: Kind<T>,
  { expected, isDeciding, ...query }: SelectiveQuery<T>,
  reader: Reader,
  {
    cluster,
    client,
  }: { readonly cluster: Pick<ClusterView, "peek" | "viewer">; readonly client: Pick<KubeClient, "count"> },
): Promise<T[]> {
  // Only a plan that is being confirmed has another reader.
  if (Object.is(reader, cluster) || reader === cluster.viewer) return reader.list(kind, query);

  const { namespace } = query;
  const [cached, known] = [cluster.peek(kind, query), cluster.peek(kind, { namespace }).length];
  const deciding = new Set([
    ...cached.filter(isDeciding).map(({ metadata }) => metadata.name),
    ...(expected ? [expected] : []),
  ]);
  if (deciding.size > MAX_SINGLE_READS || known !== (await client.count(kind, namespace)))
    return reader.list(kind, query);

  const latest = await Promise.all([...deciding].map((name) => reader.get(kind, { namespace, name })));
  const others = cached.filter(({ metadata }) => !deciding.has(metadata.name));
  return [...others, ...latest.filter((each) => each !== undefined).filter((each) => satisfies(each, query))];
}
