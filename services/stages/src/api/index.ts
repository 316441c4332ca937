import { setFreeze } from "@slipway/api/set-freeze";
import { StageServiceService } from "@slipway/api/stages";
import { ExplainServiceService } from "@slipway/api/why";
import { Stage } from "@slipway/resources";
import type { StagesContext } from "../context.ts";
import { isInShard } from "../model/shard.ts";
import { whyService } from "./why.ts";
import { lookups } from "./lookups.ts";
import { queries } from "./queries.ts";
import { verbs } from "./verbs.ts";

export function serveApi(context: StagesContext): void {
  const { client, log, history, scope } = context;
  context.grpc.add(ExplainServiceService, whyService(context));
  context.grpc.add(StageServiceService, {
    ...queries(context),
    ...verbs(context),
    ...lookups(context),
    freezeStages: ({ freeze }, call) =>
      setFreeze(
        freeze,
        { kind: Stage, client, log, history, isOurs: (stage) => isInShard(stage, scope) },
        call,
      ),
  });
}
