// An annotation that records, for each Rollout, what is needed to undo its changes to a shared object.
import { sameJson } from "@slipway/kube";
import type { KubeObject } from "@slipway/resources";
import { z } from "zod";
import { parsedJson } from "./managed-items.ts";

export class Records<Entry> {
  readonly #annotation: string;
  readonly #schema: z.ZodType<Record<string, Entry>>;

  constructor(annotation: string, entry: z.ZodType<Entry>) {
    this.#annotation = annotation;
    this.#schema = z.record(z.string(), entry);
  }

  /** By Rollout. Empty if the annotation holds something else. */
  in({ metadata }: KubeObject): ReadonlyMap<string, Entry> {
    const { data = {} } = this.#schema.safeParse(parsedJson(metadata.annotations?.[this.#annotation]));
    return new Map(Object.entries(data));
  }

  /** The merge patch of the annotations that replaces or removes one Rollout's entry. Empty if nothing differs. */
  changeTo(object: KubeObject, rollout: string, entry: Entry | undefined): Record<string, string | null> {
    const entries = this.in(object);
    if (sameJson(entries.get(rollout), entry)) return {};
    const text = JSON.stringify({ ...Object.fromEntries(entries), [rollout]: entry });
    return { [this.#annotation]: text === "{}" ? null : text };
  }
}
