// An annotation on a route records what each Rollout has added to it. It is used to remove an addition that the
// Rollout no longer asks for, to give its weight back once it has left the route, and to keep the in-progress label
// until the last Rollout on the route has finished.
import { sameJson } from "@slipway/kube";
import type { ObjectMeta, StringMap } from "@slipway/resources";
import { z } from "zod";
import { parsedJson } from "../shared/managed-items.ts";
import type { Label } from "./settings.ts";

export const ADDITIONS_ANNOTATION = "slipway/route-additions";

const entry = z.object({
  label: z.string().optional(),
  /** The Services between which it divides `weight`. */
  sides: z.object({ stable: z.string(), canary: z.string(), weight: z.int() }).optional(),
  backends: z.array(z.string()),
  rules: z.array(z.object({ name: z.string(), matches: z.unknown() })),
});

export type Additions = z.infer<typeof entry>;

/** By the Rollout's `namespace/name`. A Rollout that is not in the middle of an update has no entry. */
type AdditionsByRollout = Readonly<Record<string, Additions>>;

export function additionsOf({ annotations }: ObjectMeta): AdditionsByRollout {
  return z.record(z.string(), entry).safeParse(parsedJson(annotations?.[ADDITIONS_ANNOTATION])).data ?? {};
}

/** The route's labels and annotations with one Rollout's entry replaced, or without it. */
export function withEntry(
  metadata: ObjectMeta,
  rollout: string,
  additions: Additions | undefined,
  label: Label | undefined,
): { readonly labels: StringMap; readonly annotations: StringMap } {
  const { [rollout]: before, ...others } = additionsOf(metadata);
  const after = additions && { ...additions, label: label?.key };
  const entries = { ...others, ...(after && { [rollout]: after }) };

  const annotations = { ...metadata.annotations };
  if (Object.keys(entries).length === 0) delete annotations[ADDITIONS_ANNOTATION];
  else if (!sameJson(before, after)) annotations[ADDITIONS_ANNOTATION] = JSON.stringify(entries);

  const inUse = Object.values(entries).map((each) => each.label);
  const isUnused = ([key, value]: [string, string]): boolean =>
    !inUse.includes(key) && (key === label?.key ? value === label.value : key === before?.label);
  const kept = Object.entries(metadata.labels ?? {}).filter((pair) => !isUnused(pair));
  return {
    annotations,
    labels: { ...(after && label && { [label.key]: label.value }), ...Object.fromEntries(kept) },
  };
}
