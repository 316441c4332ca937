import { Freight, isDeleting, refOf, Warehouse } from "@slipway/resources";
import type { ObservePass } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { isInShard } from "../../model/shard.ts";
import { membershipError } from "../projects/membership.ts";
import type { Discoveries, Discovery } from "./discoveries.ts";

export interface Observed {
  readonly warehouse: Warehouse;
  /** Why its namespace is not a Project's. */
  readonly membershipError: string | undefined;
  /** This generation's discovery, if it is running, has failed, or has a result that is not stored yet. */
  readonly discovery: Discovery | undefined;
  /** The Project's Freight. It is read only once a discovery has a result. */
  readonly freight: readonly Freight[];
  /** Why the API server rejected the new Freight earlier in this pass. */
  readonly rejection: string | undefined;
}

export async function observe(
  { key, reader, rejections }: ObservePass<string>,
  discoveries: Discoveries,
  { scope }: StagesContext,
): Promise<Observed | undefined> {
  const ref = refOf(key);
  const warehouse = await reader.get(Warehouse, ref);
  if (warehouse === undefined || isDeleting(warehouse) || !isInShard(warehouse, scope)) {
    discoveries.forget(key);
    return undefined;
  }
  const discovery = discoveries.latest(key, revisionOf(warehouse));
  return {
    warehouse,
    discovery,
    membershipError: await membershipError(ref.namespace, reader),
    freight: discovery?.state === "found" ? await reader.list(Freight, { namespace: ref.namespace }) : [],
    rejection: rejections.at(-1),
  };
}

export function revisionOf({ metadata }: Warehouse): string {
  return `${metadata.uid}/${metadata.generation}`;
}
