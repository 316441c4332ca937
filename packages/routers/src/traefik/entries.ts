// Traefik drops a whole TraefikService if one of its Services has no endpoint, even at weight 0. So such an entry is
// left out of the list, and is kept in an annotation until it can go back.
import { patch, type Write } from "@slipway/cluster/writes";
import { sameJson } from "@slipway/kube";
import { type Kind, namespaceOf } from "@slipway/resources";
import { z } from "zod";
import { Records } from "../shared/records.ts";
import type { TraefikService, WeightedService } from "./kinds.ts";

const record = z.object({
  stable: z.string(),
  canary: z.string(),
  leftOut: z.array(z.object({ index: z.int().min(0), entry: z.looseObject({ name: z.string() }) })),
});

export const RECORDS = new Records("slipway/weighted-services", record);

export interface Side {
  readonly name: string;
  /** Undefined leaves the entry out. */
  readonly weight: number | undefined;
}

export interface Sides {
  readonly stable: Side;
  readonly canary: Side;
}

export function leadsTo(entry: WeightedService, service: string, object: TraefikService): boolean {
  const namespace = namespaceOf(object);
  return (
    entry.name === service && (entry.namespace || namespace) === namespace && entry.kind !== "TraefikService"
  );
}

/** The list as its owner wrote it: with the entries of these Services that the Rollout has left out. */
export function wholeList(
  object: TraefikService,
  rollout: string,
  services: readonly string[],
): WeightedService[] {
  const listed = object.spec.weighted?.services ?? [];
  const isMissing = (name: string): boolean =>
    services.includes(name) && !listed.some((entry) => leadsTo(entry, name, object));
  const whole = [...listed];
  for (const { index, entry } of RECORDS.in(object).get(rollout)?.leftOut ?? [])
    if (isMissing(entry.name)) whole.splice(index, 0, entry);
  return whole;
}

/** The write that gives both sides their weights, or undefined if they have them. */
export function weighing(
  kind: Kind<TraefikService>,
  object: TraefikService,
  rollout: string,
  { stable, canary }: Sides,
): Write | undefined {
  const places = wholeList(object, rollout, [stable.name, canary.name]).map((entry, index) => {
    const side = [stable, canary].find(({ name }) => leadsTo(entry, name, object));
    return {
      index,
      entry: side ? { ...entry, weight: side.weight ?? 0 } : entry,
      isLeftOut: side !== undefined && side.weight === undefined,
    };
  });
  const services = places.filter(({ isLeftOut }) => !isLeftOut).map(({ entry }) => entry);
  const leftOut = places
    .filter(({ isLeftOut }) => isLeftOut)
    .map(({ index, entry }) => ({ index, entry: { ...entry } }));

  const isAtRest = leftOut.length === 0 && !canary.weight;
  const entry = isAtRest ? undefined : { stable: stable.name, canary: canary.name, leftOut };
  const annotations = RECORDS.changeTo(object, rollout, entry);
  const change = {
    ...(Object.keys(annotations).length > 0 && { metadata: { annotations } }),
    ...(!sameJson(object.spec.weighted?.services, services) && { spec: { weighted: { services } } }),
  };
  return Object.keys(change).length === 0 ? undefined : patch(kind, object, change);
}
