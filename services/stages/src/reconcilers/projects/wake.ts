import { keyOf, Namespace, namespaceOf, Project, Stage, Warehouse } from "@slipway/resources";
import type { Wake } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { isHealthy } from "./plan.ts";

/** A Stage is not healthy while it is promoted to. Most Promotions are over sooner than this, and cost no write. */
const RECOUNT_AFTER_MS = 2000;

export function watch({ cluster }: StagesContext, rolesChecks: Map<string, unknown>, wake: Wake): void {
  const due = new Set<string>();
  function wakeLater(key: string): void {
    if (due.has(key)) return;
    due.add(key);
    setTimeout(() => {
      due.delete(key);
      wake(key);
    }, RECOUNT_AFTER_MS).unref();
  }

  cluster.onChange(Project, ({ object, after }) => after ?? rolesChecks.delete(keyOf(object.metadata)));
  cluster.onChange(Namespace, ({ object }) => wake(keyOf(object.metadata)));
  for (const kind of [Warehouse, Stage]) {
    cluster.onChange<Warehouse | Stage>(kind, ({ object, before, after }) => {
      const key = keyOf({ name: namespaceOf(object) });
      if (!before || !after) wake(key);
      else if (isHealthy(before) !== isHealthy(after)) wakeLater(key);
    });
  }
}
