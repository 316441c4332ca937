import type { Event } from "@slipway/kube";
import { KARGO, namespaceOf, type Promotion } from "@slipway/resources";
import { eventAnnotations } from "../../model/event-annotations.ts";
import { abortRequestOf } from "./abort.ts";
import { isFinished } from "./phase.ts";

/** The Event for a Promotion that has just been admitted, or has just ended. */
export function eventOf(promotion: Promotion, freightAlias: string | undefined): Event {
  const { metadata, spec, status } = promotion;
  const what = isFinished(promotion) ? (status?.phase ?? "") : "Created";
  const facts = {
    actor:
      (what === "Aborted" && abortRequestOf(promotion)?.actor) || metadata.annotations?.[KARGO.createActor],
    project: namespaceOf(promotion),
    "stage-name": spec.stage,
    "freight-name": spec.freight,
    "freight-alias": freightAlias,
    "promotion-name": metadata.name,
  };
  const summary = `Promotion to Stage ${spec.stage} ${what.toLowerCase()}`;
  return {
    type: what === "Failed" || what === "Errored" ? "Warning" : "Normal",
    reason: `Promotion${what}`,
    message: status?.message ? `${summary}: ${status.message}` : summary,
    annotations: eventAnnotations(facts),
  };
}
