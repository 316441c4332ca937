import type { IbuStage } from "@slipway/resources";
import type { StageHandler, StagePorts } from "./handler.ts";
import { idle } from "./idle.ts";
import { afterPivot } from "./post-pivot.ts";
import { beforePivot } from "./pre-pivot.ts";
import { prep } from "./prep.ts";
import { rollback } from "./rollback.ts";

export function stageHandlers(ports: StagePorts): Record<IbuStage, StageHandler> {
  return {
    Idle: (context) => idle(context, ports),
    Prep: (context) => prep(context, ports),
    Upgrade: (context) => (context.afterPivot ? afterPivot : beforePivot)(context, ports),
    Rollback: (context) => rollback(context, ports),
  };
}
