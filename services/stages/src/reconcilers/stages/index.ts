import { RunServiceService } from "@slipway/api/analysis-runs";
import { keyOf, Stage } from "@slipway/resources";
import type { Controller } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { isInShard } from "../../model/shard.ts";
import { reconcileStage, STAGE_INPUTS } from "./reconcile.ts";
import { keysWoken, type Stages, WAKE_RULES } from "./wake.ts";

export function stageControllers({
  cluster,
  client,
  scope,
  events,
  analysis,
  settings,
  log,
}: StagesContext): Controller[] {
  const ports = {
    cluster,
    client,
    scope,
    events,
    sharedNamespace: settings.sharedNamespace,
    runs: analysis.client(RunServiceService),
  };
  const stages: Stages = {
    peek: (kind, query) => cluster.peek(kind, query),
    peekAt: (kind, ref) => cluster.peekAt(kind, ref),
    isInShard: (stage) => isInShard(stage, scope),
  };

  return [
    {
      kind: Stage,
      dependsOn: STAGE_INPUTS,
      worksWithoutBus: false,
      concurrency: 16,

      watch(wake) {
        // A listener each: the cache logs one that throws, and goes on to the rest.
        for (const rule of WAKE_RULES) {
          cluster.onChange(rule.kind, (change) => {
            for (const key of keysWoken(rule, change, stages)) {
              log.debug({ key, cause: rule.cause, by: keyOf(change.object.metadata) }, "waking a Stage");
              wake(key);
            }
          });
        }
      },

      reconcile: (key, pass) => reconcileStage(key, pass, ports),
    },
  ];
}
