import type { Event } from "@slipway/kube";
import { type Freight, namespaceOf, type Stage, type StageStatus, type StringMap } from "@slipway/resources";
import type { EffectEvent } from "@slipway/runtime";
import { eventAnnotations } from "../../model/event-annotations.ts";
import { currentFreight, latestVerification, type Observed } from "./observed.ts";
import { isUnfinished } from "./verification.ts";

const OUTCOMES: Readonly<Record<string, string>> = { Successful: "Succeeded", Error: "Errored" };

/** An Event for each piece of Freight whose verification ends with this status. */
export function verificationEvents(status: StageStatus, { stage, freight }: Observed): EffectEvent[] {
  const [before, latest] = [latestVerification(stage.status), latestVerification(status)];
  if (latest === undefined || isUnfinished(latest) || (before?.id === latest.id && !isUnfinished(before)))
    return [];

  const { phase = "", message, actor, analysisRun } = latest;
  const facts = {
    actor,
    "promotion-name": status.lastPromotion?.name,
    "analysis-run-name": analysisRun?.name,
  };
  return freight
    .filter(({ metadata }) => currentFreight(status).includes(metadata.name))
    .map((about) => ({
      about,
      type: phase === "Successful" ? "Normal" : "Warning",
      reason: `FreightVerification${OUTCOMES[phase] ?? phase}`,
      message: `Verification in Stage "${stage.metadata.name}" ended ${phase}${message ? `: ${message}` : ""}`,
      annotations: annotationsFor(about, stage, facts),
    }));
}

export function rollbackEvent({ alias, metadata }: Freight, undone: string): Event {
  const message = `Rolling back to Freight ${alias || metadata.name}, after the Promotion "${undone}"`;
  return { type: "Warning", reason: "RollingBack", message };
}

export function approvalEvent(freight: Freight, stage: Stage, actor: string): Event {
  return {
    type: "Normal",
    reason: "FreightApproved",
    message: `Approved for Stage "${stage.metadata.name}" by ${actor}`,
    annotations: annotationsFor(freight, stage, { actor }),
  };
}

function annotationsFor(
  freight: Freight,
  stage: Stage,
  more: Readonly<Record<string, string | undefined>>,
): StringMap {
  return eventAnnotations({
    project: namespaceOf(stage),
    "stage-name": stage.metadata.name,
    "freight-name": freight.metadata.name,
    "freight-alias": freight.alias,
    ...more,
  });
}
