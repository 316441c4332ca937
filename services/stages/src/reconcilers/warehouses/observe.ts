import type { Index, Reader } from "@slipway/cluster";
import {
  type DiscoveredArtifacts,
  Freight,
  isDeleting,
  keyOf,
  namespaceOf,
  refOf,
  Warehouse,
} from "@slipway/resources";
import type { ObservePass } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { freightId } from "../../model/freight-identity.ts";
import { limitMessage, offloadOnce } from "../../model/offload-once.ts";
import { isInShard } from "../../model/shard.ts";
import { freeAlias } from "../../model/alias.ts";
import { isAliasTakenIn } from "../freight/observe.ts";
import { membershipError } from "../projects/membership.ts";
import { discoveredAt } from "../stages/availability.ts";
import type { Discoveries, Discovery } from "./discoveries.ts";
import { newestOf, originOf } from "./newest.ts";
import { PARSE_SPEC, type ParsedSpec } from "./spec.ts";

export interface Observed {
  readonly warehouse: Warehouse;
  readonly spec: ParsedSpec | { readonly error: string; readonly isOverLimit?: boolean };
  /** Why its namespace is not a Project's. */
  readonly membershipError: string | undefined;
  /** This generation's discovery, if it is running, has failed, or has a result that is not stored yet. */
  readonly discovery: Discovery | undefined;
  /** Once a discovery has a result: the Freight that has the same name or contents, and the Warehouse's latest. */
  readonly freight: readonly Freight[];
  /** A free one, for new Freight. */
  readonly alias: string;
  /** Why the API server rejected the new Freight earlier in this pass. */
  readonly rejection: string | undefined;
}

export async function observe(
  { key, reader, rejections }: ObservePass<string>,
  discoveries: Discoveries,
  context: StagesContext,
): Promise<Observed | undefined> {
  const ref = refOf(key);
  const warehouse = await reader.get(Warehouse, ref);
  if (warehouse === undefined || isDeleting(warehouse) || !isInShard(warehouse, context.scope)) {
    discoveries.forget(key);
    return undefined;
  }
  const version = revisionOf(warehouse);
  const spec = await offloadOnce(PARSE_SPEC, warehouse.spec, { object: warehouse, version }, context).catch(
    (error: unknown) => ({ error: `spec.subscriptions: ${limitMessage(error)}`, isOverLimit: true }),
  );
  const discovery = discoveries.latest(key, version);
  return {
    warehouse,
    spec,
    discovery,
    membershipError: await membershipError(ref.namespace, reader),
    ...(discovery?.state === "found"
      ? await aroundNewFreight(warehouse, discovery.artifacts, reader, context)
      : { freight: [], alias: "" }),
    rejection: rejections.at(-1),
  };
}

/** Under its name, and under the name that its contents would give it. */
const byIdentity: Index<Freight> = (freight) =>
  [freight.metadata.name, freightId(freight.origin, freight)].map((name) =>
    keyOf({ ...freight.metadata, name }),
  );

async function aroundNewFreight(
  warehouse: Warehouse,
  artifacts: DiscoveredArtifacts,
  reader: Reader,
  { cluster, freightOrder }: StagesContext,
): Promise<Pick<Observed, "freight" | "alias">> {
  const [namespace, origin] = [namespaceOf(warehouse), originOf(warehouse)];
  const name = freightId(origin, newestOf(artifacts));
  const same = await reader.list(Freight, {
    namespace,
    where: { index: byIdentity, values: [keyOf({ namespace, name })] },
  });
  const siblings = freightOrder.newestFirst(namespace, origin);
  const past = siblings.findIndex((each) => discoveredAt(each) < Date.now());
  return {
    freight: [...same, ...siblings.slice(0, past < 0 ? undefined : past + 1)],
    alias: freeAlias(
      isAliasTakenIn(namespace, cluster),
      () => Number.parseInt(name.slice(0, 8), 16) / 2 ** 32,
    ),
  };
}

export function revisionOf({ metadata }: Warehouse): string {
  return `${metadata.uid}/${metadata.generation}`;
}
