import { Application, keyOf, Promotion, Stage } from "@slipway/resources";
import type { Wake } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { shardOf } from "../../model/shard.ts";
import { concernsStep } from "../../steps/argocd/targets.ts";
import { byStage } from "../stages/indexes.ts";
import { isControlFlow } from "../stages/observed.ts";
import { mustStop } from "./abort.ts";
import { isFinished } from "./phase.ts";
import type { Session } from "./session.ts";

export function watch({ cluster }: StagesContext, sessions: ReadonlyMap<string, Session>, wake: Wake): void {
  cluster.onChange(Promotion, ({ object, after }) => {
    if (mustStop(after))
      sessions.get(keyOf(object.metadata))?.interrupt?.(new Error("the Promotion was terminated"));
  });

  cluster.onChange(Stage, ({ object, before, after }) => {
    const { namespace } = object.metadata;
    const current = after?.status?.currentPromotion?.name;
    if (current && current !== before?.status?.currentPromotion?.name)
      wake(keyOf({ namespace, name: current }));
    if (before && after && shardOf(before) === shardOf(after) && !isControlFlow(after)) return;
    const where = { index: byStage, values: [keyOf(object.metadata)] };
    for (const promotion of cluster.peek(Promotion, { where }))
      if (!isFinished(promotion)) wake(keyOf(promotion.metadata));
  });

  cluster.onChange(Application, (change) => {
    for (const [key, session] of sessions) {
      if (!concernsStep(change, session.applications)) continue;
      session.applicationChanged = true;
      wake(key);
    }
  });
}
