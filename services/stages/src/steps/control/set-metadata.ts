import { mergePatch } from "@slipway/kube";
import { Freight, type Kind, namespaceOf, Stage } from "@slipway/resources";
import { z } from "zod";
import { retryApiCall } from "../../clients/kubernetes/retry.ts";
import { masked } from "../../expressions/masking.ts";
import { defineStep } from "../step.ts";

const KINDS: Readonly<Record<"Stage" | "Freight", Kind<Stage | Freight>>> = { Stage, Freight };

const update = z.strictObject({
  kind: z.enum(["Stage", "Freight"]),
  name: z.string().min(1),
  values: z
    .record(z.string(), z.unknown())
    .refine((values) => Object.keys(values).length > 0, "must not be empty"),
});

/** Each key that is given is replaced whole, and the others stay. */
export const setMetadata = defineStep({
  config: z.strictObject({ updates: z.array(update).min(1) }),
  async run({ updates }, { promotion, cluster, secrets, offload, signal }) {
    for (const { kind, name, values } of updates) {
      const storable = await masked(values, secrets, offload);
      await retryApiCall(async () => {
        const object = await cluster.refresh(KINDS[kind], { namespace: namespaceOf(promotion), name });
        if (object === undefined) throw new Error(`${kind} ${name} does not exist`);
        const before = object.status?.metadata;
        const metadata = mergePatch(before, { ...before, ...storable });
        if (metadata)
          await cluster.patch(
            KINDS[kind],
            object,
            { status: { metadata } },
            { subresource: "status", signal },
          );
      }, signal);
    }
    return { status: "Succeeded" };
  },
});
