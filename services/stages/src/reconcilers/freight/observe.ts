import type { ClusterView, Index, Reader } from "@slipway/cluster";
import { Freight, keyOf, Namespace, namespaceOf, refOf, Stage, Warehouse } from "@slipway/resources";
import type { Confirmation, ObservePass } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { hasFinalizer } from "../../model/finalizer.ts";
import { isInShard } from "../../model/shard.ts";
import { membershipError } from "../projects/membership.ts";
import { aliasOf, freeAlias } from "../../model/alias.ts";

export interface Observed {
  readonly freight: Freight;
  /** Its own alias, or a free one if it has none. */
  readonly alias: string;
  /** Whether a Stage that it is in still exists. A deleted Stage must not keep Freight, or its namespace, for ever. */
  readonly isHeld: boolean;
  /** The Project's Freight that has this alias. */
  readonly withSameAlias: readonly Freight[];
  readonly warehouse: Warehouse | undefined;
  /** Why its namespace is not a Project's. */
  readonly membershipError: string | undefined;
  /** The messages of the warnings already recorded. */
  readonly reported: readonly string[];
}

const byAlias: Index<Freight> = (freight) => [keyOf({ ...freight.metadata, name: aliasOf(freight) ?? "" })];

export const byCurrentStage: Index<Freight> = ({ metadata, status }) =>
  Object.keys(status?.currentlyIn ?? {}).map((name) => keyOf({ ...metadata, name }));

export function isAliasTakenIn(namespace: string, cluster: ClusterView): (alias: string) => boolean {
  return (name) =>
    cluster.peek(Freight, { where: { index: byAlias, values: [keyOf({ namespace, name })] } }).length > 0;
}

export async function observe(
  { key, reader }: ObservePass<unknown>,
  reported: ReadonlyMap<string, readonly string[]>,
  { cluster, scope }: StagesContext,
): Promise<Observed | undefined> {
  const { namespace, name } = refOf(key);
  const freight = await reader.get(Freight, { namespace, name });
  if (freight === undefined) return undefined;

  // Freight has no shard. Beside Kargo, it belongs to the controller of its Warehouse.
  const warehouse = await reader.get(Warehouse, { namespace, name: freight.origin.name });
  const isOurs =
    scope.handlesUnlabelledIn(namespace) ||
    hasFinalizer(freight) ||
    (warehouse && isInShard(warehouse, scope));
  if (!isOurs) return undefined;

  return {
    freight,
    alias: aliasOf(freight) ?? freeAlias(isAliasTakenIn(namespace, cluster)),
    isHeld: await isInSomeStage(freight, reader),
    withSameAlias: await reader.list(Freight, {
      namespace,
      where: { index: byAlias, values: aliasOf(freight) ? byAlias(freight) : [] },
    }),
    warehouse,
    membershipError: await membershipError(namespace, reader),
    reported: reported.get(freight.metadata.uid) ?? [],
  };
}

async function isInSomeStage({ metadata: { namespace }, status }: Freight, reader: Reader): Promise<boolean> {
  for (const name of Object.keys(status?.currentlyIn ?? {}))
    if (await reader.get(Stage, { namespace, name })) return true;
  return false;
}

/** Only what seems to be missing: an object that was applied together with the Freight may not be in the cache yet. */
export function confirmationOf({
  freight,
  isHeld,
  warehouse,
  membershipError: error,
}: Observed): Confirmation {
  const namespace = namespaceOf(freight);
  return {
    objects: [
      ...(isHeld ? [] : byCurrentStage(freight).map((key) => [Stage, refOf(key)] as const)),
      ...(warehouse ? [] : [[Warehouse, { namespace, name: freight.origin.name }] as const]),
      ...(error ? [[Namespace, { name: namespace }] as const] : []),
    ],
  };
}
