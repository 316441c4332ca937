import type { ClusterView, Index } from "@slipway/cluster";
import { Freight, isDeleting, keyOf, namespaceOf, refOf, Stage, Warehouse } from "@slipway/resources";
import type { Controller } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { hasFinalizer } from "../../model/finalizer.ts";
import { membershipError } from "../projects/membership.ts";
import { isInShard } from "../../model/shard.ts";
import { freeAlias } from "./alias.ts";
import { contentWarnings } from "./contents.ts";
import { aliasOf, aliasWarnings, completion, type Warning } from "./plan.ts";

/** A Warehouse may change after its Freight was made, so only new Freight is held against it. */
const NEW_FOR_MS = 3_600_000;

const byAlias: Index<Freight> = (freight) => [keyOf({ ...freight.metadata, name: aliasOf(freight) ?? "" })];
const byHolder: Index<Freight> = ({ metadata, status }) =>
  Object.keys(status?.currentlyIn ?? {}).map((name) => keyOf({ ...metadata, name }));

export function freightControllers({ cluster, scope, events }: StagesContext): Controller[] {
  /** Freight has no conditions in which to note what was said already. */
  const warned = new Map<string, readonly string[]>();

  const controller: Controller = {
    kind: Freight,
    dependsOn: [Freight, Stage, Warehouse],
    worksWithoutBus: false,
    // Two passes at once could choose one alias.
    concurrency: 1,
    shareOf: namespaceOf,
    watch(wake) {
      cluster.onChange(Freight, ({ object, after }) => after ?? warned.delete(object.metadata.uid));
      cluster.onChange(Stage, ({ object, before, after }) => {
        if (before && after) return;
        const where = { index: byHolder, values: [keyOf(object.metadata)] };
        for (const { metadata } of cluster.peek(Freight, { where })) wake(keyOf(metadata));
      });
    },
    async reconcile(key, { signal }) {
      const { namespace, name } = refOf(key);
      const freight = await cluster.get(Freight, { namespace, name });
      if (freight === undefined) return {};

      // Freight has no shard: beside Kargo, it goes with its Warehouse.
      const warehouse = await cluster.get(Warehouse, { namespace, name: freight.origin.name });
      if (
        !scope.handlesUnlabelledIn(namespace) &&
        !hasFinalizer(freight) &&
        !(warehouse && isInShard(warehouse, scope))
      )
        return {};

      const alias = aliasOf(freight) ?? freeAlias((await cluster.list(Freight, { namespace })).map(aliasOf));
      const patch = completion({ freight, alias, isHeld: await isHeld(freight, cluster) });
      if (patch) await cluster.patch(Freight, freight, patch, { signal });
      if (patch || isDeleting(freight)) return {};

      const warnings = await warningsAbout(freight, alias, warehouse, cluster);
      const said = warned.get(freight.metadata.uid) ?? [];
      for (const warning of warnings)
        if (!said.includes(warning.message)) events.record(freight, { type: "Warning", ...warning });
      warned.set(
        freight.metadata.uid,
        warnings.map(({ message }) => message),
      );
      return {};
    },
  };
  return [controller];
}

/** A Stage that went without tidying up must not hold Freight, or its namespace, for ever. */
async function isHeld(freight: Freight, cluster: ClusterView): Promise<boolean> {
  for (const key of byHolder(freight))
    if ((await cluster.get(Stage, refOf(key))) ?? (await cluster.live.get(Stage, refOf(key)))) return true;
  return false;
}

async function warningsAbout(
  freight: Freight,
  alias: string,
  cached: Warehouse | undefined,
  cluster: ClusterView,
): Promise<Warning[]> {
  const namespace = namespaceOf(freight);
  const duplicates = await cluster.list(Freight, {
    namespace,
    where: { index: byAlias, values: byAlias(freight) },
  });
  const warnings = aliasWarnings(freight, alias, duplicates);
  if (Date.now() - Date.parse(freight.metadata.creationTimestamp) > NEW_FOR_MS) return warnings;

  // What was applied together with the Freight may not have reached the cache.
  const homeless =
    (await membershipError(namespace, cluster)) && (await membershipError(namespace, cluster.live));
  const warehouse = cached ?? (await cluster.live.get(Warehouse, { namespace, name: freight.origin.name }));
  return [
    ...warnings,
    ...(homeless ? [{ reason: "NotInProject", message: homeless }] : []),
    ...contentWarnings(freight, warehouse),
  ];
}
