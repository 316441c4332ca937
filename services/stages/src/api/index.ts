import { setFreeze } from "@slipway/api/set-freeze";
import { StageServiceService } from "@slipway/api/stages";
import { ExplainServiceService } from "@slipway/api/why";
import { Stage } from "@slipway/resources";
import type { StagesContext } from "../context.ts";
import { isInShard } from "../model/shard.ts";
import { whyService } from "./why.ts";
import { freightVerbs } from "./freight-verbs.ts";
import { lists } from "./lists.ts";
import { lookups } from "./lookups.ts";
import { promoting } from "./promote.ts";
import { queries } from "./queries.ts";
import { verbs } from "./verbs.ts";

export function serveApi(context: StagesContext): void {
  const { client, log, history, scope } = context;
  context.grpc.add(ExplainServiceService, whyService(context));
  context.grpc.add(StageServiceService, {
    ...queries(context),
    ...lists(context),
    ...promoting(context),
    ...verbs(context),
    ...freightVerbs(context),
    ...lookups(context),
    freezeStages: ({ freeze }, call) =>
      setFreeze(
        freeze,
        { kind: Stage, client, log, history, isOurs: (stage) => isInShard(stage, scope) },
        call,
      ),
  });
}
