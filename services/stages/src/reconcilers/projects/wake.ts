import { keyOf, Namespace, namespaceOf, Stage, Warehouse } from "@slipway/resources";
import type { Wake } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { isHealthy } from "./plan.ts";

export function watch({ cluster }: StagesContext, wake: Wake): void {
  cluster.onChange(Namespace, ({ object }) => wake(keyOf(object.metadata)));
  for (const kind of [Warehouse, Stage]) {
    cluster.onChange<Warehouse | Stage>(kind, ({ object, before, after }) => {
      if (!before || !after || isHealthy(before) !== isHealthy(after))
        wake(keyOf({ name: namespaceOf(object) }));
    });
  }
}
