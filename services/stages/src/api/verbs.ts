import { failedPrecondition } from "@slipway/api/errors";
import { refreshableKind, required } from "@slipway/api/requests";
import type { Outcome } from "@slipway/api/stages";
import { retry } from "@slipway/async";
import { isConflict } from "@slipway/kube";
import { type Draft, Freight, type Kind, type KubeObject, Promotion, Stage } from "@slipway/resources";
import type { Call } from "@slipway/service";
import type { StagesContext } from "../context.ts";
import { draftPromotion } from "../reconcilers/promotions/draft.ts";
import { completed } from "../reconcilers/promotions/read-tasks.ts";
import { isInShard } from "../model/shard.ts";
import { approvalEvent } from "../reconcilers/stages/events.ts";
import * as decide from "./decisions.ts";
import { promoteOnce } from "./promote-once.ts";
import {
  freightCalled,
  freightThatCouldBe,
  latest,
  type Methods,
  type ProjectRef,
  refTo,
} from "./requests.ts";
import { promotionView } from "./views.ts";

const MAX_ATTEMPTS = 10;

export function verbs({
  cluster,
  scope,
  events,
  history,
  log,
}: StagesContext): Methods<
  "promote" | "approve" | "abortPromotion" | "abortVerification" | "reverify" | "refresh"
> {
  /** The API server's audit log names this service, so the user is logged here. */
  function audit(call: Call, object: KubeObject, message: string): void {
    const { namespace, name } = object.metadata;
    log.info({ user: actorOf(call), kind: object.kind, namespace, name }, message);
    history.request(object, actorOf(call), message);
  }

  /** Decides on the live object, and again if that changes before the write. */
  async function change<T extends KubeObject>(
    kind: Kind<T>,
    ref: ProjectRef,
    call: Call,
    decision: (object: T, actor: string) => decide.Decision | Promise<decide.Decision>,
  ): Promise<{ outcome: Outcome }> {
    async function attempt(): Promise<{ outcome: Outcome }> {
      const object = await latest(cluster, kind, ref);
      const { patch, message } = await decision(object, actorOf(call));
      if (patch === undefined) return { outcome: { changed: false, message } };
      await cluster.patch(kind, object, patch, "status" in patch ? { subresource: "status" } : {});
      audit(call, object, message);
      return { outcome: { changed: true, message } };
    }
    return retry(
      attempt,
      { isRetryable: isConflict, backoff: () => 0, maxAttempts: MAX_ATTEMPTS },
      undefined,
    );
  }

  function stageAndFreight(ref: ProjectRef, name: string): Promise<[Stage, Freight[]]> {
    return Promise.all([latest(cluster, Stage, ref), freightThatCouldBe({ ...ref, name }, cluster)]);
  }

  return {
    async promote(request, call) {
      const ref = refTo(request.project, "stage", request.stage);
      const [stage, all] = await stageAndFreight(ref, request.freight);
      const draft = async (target: Stage, reserved?: string): Promise<Draft<Promotion>> => {
        if (!isInShard(target, scope))
          throw failedPrecondition(`Stage "${ref.name}" is left to another controller`);
        const now = Date.now();
        const asked = reserved ? { freight: reserved, warehouse: "" } : request;
        // Another try may have reserved Freight that is newer than this try's list.
        const known = reserved ? await freightThatCouldBe({ ...ref, name: reserved }, cluster) : all;
        const { name } = decide.freightToPromote(target, asked, known, now).metadata;
        return completed(draftPromotion(target, name, { actor: actorOf(call), now }), target, cluster);
      };
      const { promotion, isNew } = request.requestId
        ? await promoteOnce(request, draft, cluster, call.signal)
        : { promotion: await cluster.create(Promotion, await draft(stage)), isNew: true };
      if (isNew) audit(call, stage, `asked to promote ${promotion.spec.freight}`);
      return { promotion: promotionView(promotion, all) };
    },

    async approve(request, call) {
      const { project: namespace } = request;
      const asked = { namespace, name: required("freight", request.freight) };
      const [stage, all] = await stageAndFreight(refTo(namespace, "stage", request.stage), asked.name);
      const freight = freightCalled(asked, all);
      const ref = { namespace, name: freight.metadata.name };
      await call.authorize({ verb: "patch", kind: Freight, subresource: "status", ...ref });
      const reply = await change(Freight, ref, call, (live) => decide.approve(live, stage, Date.now()));
      if (reply.outcome.changed) events.record(freight, approvalEvent(freight, stage, actorOf(call)));
      return reply;
    },

    async abortPromotion({ project, name }, call) {
      return change(Promotion, refTo(project, "name", name), call, async (promotion, actor) => {
        await call.authorize({
          verb: "promote",
          kind: Stage,
          namespace: project,
          name: promotion.spec.stage,
        });
        return decide.abortPromotion(promotion, actor);
      });
    },

    async abortVerification({ project, stage }, call) {
      return change(Stage, refTo(project, "stage", stage), call, decide.abortVerification);
    },

    async reverify({ project, stage }, call) {
      return change(Stage, refTo(project, "stage", stage), call, decide.reverify);
    },

    async refresh({ project, kind, name }, call) {
      return change(refreshableKind(kind), refTo(project, "name", name), call, () =>
        decide.refresh(Date.now()),
      );
    },
  };
}

function actorOf({ caller }: Call): string {
  return caller.user.username;
}
