import { hash } from "node:crypto";
import { failedPrecondition } from "@slipway/api/errors";
import type * as api from "@slipway/api/stages";
import { type Draft, Freight, Promotion, Stage } from "@slipway/resources";
import type { Call } from "@slipway/service";
import type { StagesContext } from "../context.ts";
import { isInShard } from "../model/shard.ts";
import { draftPromotion } from "../reconcilers/promotions/draft.ts";
import { DryRuns } from "../reconcilers/promotions/dry-run.ts";
import { completed } from "../reconcilers/promotions/read-tasks.ts";
import { actorOf, audit } from "./audit.ts";
import { freightThatCouldBe } from "./choose-freight.ts";
import { freightToPromote } from "./decisions.ts";
import { deliveriesFrom } from "./downstream.ts";
import { promoteOnce, promotionAskedBy } from "./promote-once.ts";
import { latest, type Methods, refTo } from "./requests.ts";
import { promotionView } from "./views.ts";

type Asked = Pick<api.PromoteRequest, "freight" | "warehouse">;

export function promoting(context: StagesContext): Methods<"promote" | "promoteDownstream" | "dryRun"> {
  const { cluster, scope } = context;
  const dryRuns = new DryRuns(context);

  function stageAndFreight({ project, stage, freight }: api.DryRunRequest): Promise<[Stage, Freight[]]> {
    const ref = refTo(project, "stage", stage);
    return Promise.all([latest(cluster, Stage, ref), freightThatCouldBe({ ...ref, name: freight }, cluster)]);
  }

  function targetOf(stage: Stage, asked: Asked, all: readonly Freight[]): Freight {
    if (!isInShard(stage, scope))
      throw failedPrecondition(`Stage "${stage.metadata.name}" is left to another controller`);
    return freightToPromote(stage, asked, all, Date.now());
  }

  async function promote(request: api.PromoteRequest, call: Call): Promise<api.Promotion> {
    const [stage, all] = await stageAndFreight(request);
    const draft = async (target: Stage, reserved?: string): Promise<Draft<Promotion>> => {
      const asked = reserved ? { freight: reserved, warehouse: "" } : request;
      // Another try may have reserved Freight that is newer than this try's list.
      const known = reserved
        ? await freightThatCouldBe({ namespace: request.project, name: reserved }, cluster)
        : all;
      const { name } = targetOf(target, asked, known).metadata;
      return completed(
        draftPromotion(target, name, { actor: actorOf(call), now: Date.now() }),
        target,
        cluster,
      );
    };
    const { promotion, isNew } = request.requestId
      ? await promoteOnce(request, draft, cluster, call.signal)
      : { promotion: await cluster.create(Promotion, await draft(stage)), isNew: true };
    if (isNew) audit(context, call, stage, `asked to promote ${promotion.spec.freight}`);
    return promotionView(promotion, all);
  }

  return {
    async promote(request, call) {
      return { promotion: await promote(request, call) };
    },

    async promoteDownstream(request, call) {
      const { project: namespace, requestId } = request;
      const [upstream, all] = await stageAndFreight(request);
      const deliveries = deliveriesFrom(
        upstream,
        request,
        await cluster.live.list(Stage, { namespace }),
        all,
      );
      for (const { stage } of deliveries)
        await call.authorize({ verb: "promote", kind: Stage, namespace, name: stage.metadata.name });
      const requests: api.PromoteRequest[] = [];
      for (const { stage, freight } of deliveries) {
        const key = JSON.stringify([requestId, stage.metadata.name, freight.origin.name]);
        const id = requestId && hash("sha256", key);
        const earlier = id ? await promotionAskedBy(id, namespace, cluster) : undefined;
        // By the time of a repeat, the Stage upstream may have other Freight.
        const name = (request.freight === "" && earlier?.spec.freight) || freight.metadata.name;
        const asked = { freight: name, warehouse: "" };
        if (earlier === undefined) targetOf(stage, asked, all);
        requests.push({ ...asked, project: namespace, stage: stage.metadata.name, requestId: id });
      }

      const promotions: api.Promotion[] = [];
      for (const each of requests) promotions.push(await promote(each, call));
      return { promotions };
    },

    async *dryRun(request, call) {
      const [stage, all] = await stageAndFreight(request);
      const freight = targetOf(stage, request, all);
      context.log.info(
        {
          user: actorOf(call),
          namespace: request.project,
          name: request.stage,
          freight: freight.metadata.name,
        },
        "asked for a dry run",
      );
      const progress = dryRuns.run({ stage, freight, actor: actorOf(call) }, call.signal);
      for await (const { promotion, stoppedBefore = "", diffs = [], isPartial = false } of progress)
        yield {
          promotion: promotionView(promotion, all),
          stoppedBefore,
          diffs: [...diffs],
          partial: isPartial,
        };
    },
  };
}
