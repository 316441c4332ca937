import { Freight, keyOf, Stage } from "@slipway/resources";
import type { Wake } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { byCurrentStage } from "./observe.ts";

export function watch({ cluster }: StagesContext, reported: Map<string, unknown>, wake: Wake): void {
  cluster.onChange(Freight, ({ object, after }) => after ?? reported.delete(object.metadata.uid));
  cluster.onChange(Stage, ({ object, before, after }) => {
    if (before && after) return;
    const where = { index: byCurrentStage, values: [keyOf(object.metadata)] };
    for (const { metadata } of cluster.peek(Freight, { where })) wake(keyOf(metadata));
  });
}
