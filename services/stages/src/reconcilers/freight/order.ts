import type { ClusterView } from "@slipway/cluster";
import { Freight, namespaceOf, type Origin } from "@slipway/resources";
import { originKey } from "../../model/freight-identity.ts";
import { newestFirst } from "../stages/availability.ts";

/** The cached Freight of each Warehouse, kept sorted as it changes, so that finding the newest needs no search. */
export class FreightOrder {
  readonly #byOrigin = new Map<string, Freight[]>();

  /** Create it before the cache is filled. */
  constructor(cluster: Pick<ClusterView, "onChange">) {
    cluster.onChange(Freight, ({ before, after }) => {
      if (before) this.#remove(before);
      if (after) this.#add(after);
    });
  }

  /** The list changes with the cache, so do not keep it across an `await`. */
  newestFirst(namespace: string, origin: Origin): readonly Freight[] {
    return this.#byOrigin.get(keyFor(namespace, origin)) ?? [];
  }

  #add(freight: Freight): void {
    const key = keyFor(namespaceOf(freight), freight.origin);
    const sorted = this.#byOrigin.get(key) ?? [];
    sorted.splice(placeOf(freight, sorted), 0, freight);
    this.#byOrigin.set(key, sorted);
  }

  #remove(freight: Freight): void {
    const key = keyFor(namespaceOf(freight), freight.origin);
    const sorted = this.#byOrigin.get(key) ?? [];
    const place = sorted.findIndex(({ metadata }) => metadata.name === freight.metadata.name);
    if (place >= 0) sorted.splice(place, 1);
    if (sorted.length === 0) this.#byOrigin.delete(key);
  }
}

function keyFor(namespace: string, origin: Origin): string {
  return `${namespace}/${originKey(origin)}`;
}

function placeOf(freight: Freight, sorted: readonly Freight[]): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (newestFirst(sorted[middle] ?? freight, freight) < 0) low = middle + 1;
    else high = middle;
  }
  return low;
}
