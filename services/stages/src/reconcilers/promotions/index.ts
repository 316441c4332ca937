import { Application, keyOf, Promotion, Stage } from "@slipway/resources";
import type { Controller, Wake } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { shardOf } from "../../model/shard.ts";
import { isControlFlow } from "../stages/observed.ts";
import { concernsStep } from "../../steps/argocd/targets.ts";
import { isFinished } from "./phase.ts";
import { OBSERVED_KINDS, Reconciler } from "./reconcile.ts";
import { mustStop } from "./run.ts";
import { type Session, stageKeyOf } from "./session.ts";

const SWEEP_EVERY_MS = 3_600_000;

export function promotionControllers(context: StagesContext): Controller[] {
  const reconciler = new Reconciler(context);
  void reconciler.sweep();
  setInterval(() => void reconciler.sweep(), SWEEP_EVERY_MS).unref();
  // A handover would start a running Promotion over, since its files are here.
  context.ownership.keep(() => [...reconciler.sessions.values()].map(({ stageKey }) => stageKey));
  return [
    {
      kind: Promotion,
      dependsOn: OBSERVED_KINDS,
      // So that an abort is still seen.
      worksWithoutBus: true,
      // A pass lasts as long as its steps do, so a limit would let slow ones starve the rest. A Stage runs one at a time.
      concurrency: Infinity,
      shareOf: stageKeyOf,
      forget: (key) => reconciler.forget(key),
      watch: (wake) => watch(context, reconciler.sessions, wake),
      reconcile: (key, pass) => reconciler.reconcile(key, pass),
    },
  ];
}

function watch({ cluster }: StagesContext, sessions: ReadonlyMap<string, Session>, wake: Wake): void {
  cluster.onChange(Promotion, ({ object, after }) => {
    if (mustStop(after))
      sessions.get(keyOf(object.metadata))?.interrupt?.(new Error("the Promotion was terminated"));
  });

  cluster.onChange(Stage, ({ object, before, after }) => {
    const { namespace, name } = object.metadata;
    const current = after?.status?.currentPromotion?.name;
    if (current && current !== before?.status?.currentPromotion?.name)
      wake(keyOf({ namespace, name: current }));
    if (before && after && shardOf(before) === shardOf(after) && !isControlFlow(after)) return;
    for (const promotion of cluster.peek(Promotion, { namespace }))
      if (promotion.spec.stage === name && !isFinished(promotion)) wake(keyOf(promotion.metadata));
  });

  cluster.onChange(Application, (change) => {
    for (const [key, session] of sessions) {
      if (!concernsStep(change, session.applications)) continue;
      session.applicationChanged = true;
      wake(key);
    }
  });
}
