// An annotation that records what each Rollout has added to a shared object, so that it removes nothing else.
import type { KubeObject } from "@slipway/resources";
import { z } from "zod";

export type ManagedItems = ReadonlyMap<string, readonly string[]>;

const entries = z.record(z.string(), z.array(z.string()).nullable());

/** Undefined for text that is not JSON. */
export function parsedJson(text: string | undefined): unknown {
  try {
    return JSON.parse(text ?? "");
  } catch {
    return undefined;
  }
}

/** Undefined if the annotation holds something else. */
export function managedItemsOf({ metadata }: KubeObject, annotation: string): ManagedItems | undefined {
  const { data } = entries.safeParse(parsedJson(metadata.annotations?.[annotation] || "{}"));
  return data && new Map(Object.entries(data).map(([rollout, items]) => [rollout, items ?? []]));
}

/** The annotation's text with one Rollout's entry replaced; undefined when no entry is left. */
export function annotationWith(
  byRollout: ManagedItems,
  rollout: string,
  items: readonly string[],
): string | undefined {
  const kept = [...new Map(byRollout).set(rollout, items)].filter(([, held]) => held.length > 0);
  return kept.length === 0 ? undefined : JSON.stringify(Object.fromEntries(kept));
}
