import { refreshableKind, required } from "@slipway/api/requests";
import type { Outcome } from "@slipway/api/stages";
import { retry } from "@slipway/async";
import { isConflict } from "@slipway/kube";
import { Freight, type Kind, type KubeObject, Promotion, Stage } from "@slipway/resources";
import type { Call } from "@slipway/service";
import type { StagesContext } from "../context.ts";
import { approvalEvent } from "../reconcilers/stages/events.ts";
import { actorOf, audit } from "./audit.ts";
import { freightThatCouldBe } from "./choose-freight.ts";
import * as decide from "./decisions.ts";
import { latest, type Methods, type ProjectRef, refTo } from "./requests.ts";

const MAX_ATTEMPTS = 10;

export function verbs(
  context: StagesContext,
): Methods<"approve" | "abortPromotion" | "abortVerification" | "reverify" | "refresh"> {
  const { cluster, events } = context;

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
      audit(context, call, object, message);
      return { outcome: { changed: true, message } };
    }
    return retry(
      attempt,
      { isRetryable: isConflict, backoff: () => 0, maxAttempts: MAX_ATTEMPTS },
      undefined,
    );
  }

  return {
    async approve(request, call) {
      const { project: namespace } = request;
      const asked = { namespace, name: required("freight", request.freight) };
      const [stage, all] = await Promise.all([
        latest(cluster, Stage, refTo(namespace, "stage", request.stage)),
        freightThatCouldBe(asked, cluster),
      ]);
      const freight = decide.freightFor(stage, asked.name, all);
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
      const [ref, token] = [refTo(project, "name", name), new Date().toISOString()];
      return { ...(await change(refreshableKind(kind), ref, call, () => decide.refresh(token))), token };
    },
  };
}
