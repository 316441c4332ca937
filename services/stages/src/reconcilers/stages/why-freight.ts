// Which Freight a Stage is to have next, and what keeps it.
import { commandRemedy, type Explanation, siblingSubject } from "@slipway/api/explain";
import { type Freight, type FreightRequest, isDeleting, type Stage, timestamp } from "@slipway/resources";
import { originKey } from "../../model/freight-identity.ts";
import { dueForPromotion } from "./auto-promotion.ts";
import { availableFrom, entryFor, newestFirst, requestFor } from "./availability.ts";
import { currentFreight, isControlFlow, type Observed } from "./observed.ts";
import { freightOf } from "./queue.ts";

export interface StageExplanation extends Explanation {
  /** The name of the Freight whose story it tells. */
  readonly about?: string | undefined;
}

/** By upstream Stage, the Freight that its own explanation is about. */
export type UpstreamStories = ReadonlyMap<string, string | undefined>;

export interface Awaited extends StageExplanation {
  /** Names Freight that is available to the Stage now. */
  readonly due?: string;
  /** The Stage has had that Freight, or a Promotion of it. */
  readonly wasTried?: boolean;
}

export function awaitedFreight(observed: Observed, now: number, stories: UpstreamStories): Awaited {
  const { stage, missingWarehouses } = observed;
  const [missing] = missingWarehouses;
  const told = new Set(stories.values());
  const newer = stage.spec.requestedFreight
    .flatMap((request) => newerFreight(request, observed).map((freight) => ({ freight, request })))
    .map((each) => ({ ...each, at: availableFrom(each.freight, stage, now) }))
    .toSorted((a, b) => (a.at === b.at ? 0 : a.at - b.at));
  // What holds up an upstream Stage becomes the headline, so the remedies here must be for the same Freight.
  const soonest =
    newer.find(({ at, freight }) => at < Infinity || told.has(freight.metadata.name)) ?? newer[0];

  if (soonest === undefined && missing !== undefined)
    return { state: "Stuck", message: `asks for Freight of the Warehouse ${missing}, which does not exist` };
  if (soonest === undefined) {
    const next = stage.spec.requestedFreight.map(({ origin }) =>
      siblingSubject(stage, origin.kind, origin.name),
    );
    return observed.freight.some(({ origin }) => requestFor(stage, origin))
      ? { state: "Settled", message: "has the newest Freight", next }
      : { state: "Waiting", message: "has no Freight to take yet", next };
  }

  const { name } = soonest.freight.metadata;
  const others = new Set(newer.map(({ freight }) => freight.metadata.name).filter((other) => other !== name));
  const explanation = explainCandidate(soonest, observed, now);
  const next = explanation.next?.filter((upstream) => !others.has(stories.get(upstream.name) ?? ""));
  return { ...explanation, ...(next && { next }), about: name };
}

interface Candidate {
  readonly freight: Freight;
  readonly request: FreightRequest;
  /** When it is available. */
  readonly at: number;
}

function explainCandidate({ freight, request, at }: Candidate, observed: Observed, now: number): Awaited {
  const { stage } = observed;
  const called = freight.alias || freight.metadata.name;
  const { name } = freight.metadata;
  const wasTried =
    stage.status?.lastPromotion?.freight?.name === name ||
    observed.promotions.some((promotion) => freightOf(promotion) === name);
  if (at <= now && failedIn(stage, name))
    return {
      state: "Waiting",
      message: `waits for newer Freight, since ${called} failed its verification here`,
    };
  if (at <= now) return { ...available(freight, called, observed, now), due: called, wasTried };
  const upstream = request.sources.stages ?? [];
  const approve = commandRemedy(
    stage,
    ["slipway", "stage", "approve", stage.metadata.name, called],
    "waive its verification and soak upstream",
  );
  if (Number.isFinite(at))
    return {
      state: "Waiting",
      message: `waits for Freight ${called} to soak in ${upstream.join(", ")} until ${timestamp(at)}`,
      remedies: [approve],
    };

  const unverified = upstream.filter((name) => !entryFor(freight.status?.verifiedIn, name));
  if (unverified.length === 0)
    return {
      state: "Stuck",
      message: `cannot have Freight ${called}, which left ${upstream.join(", ")} before it had soaked`,
      remedies: [approve],
    };
  return {
    state: "Waiting",
    message: `waits for Freight ${called} to be verified in ${unverified.join(", ")}`,
    remedies: [approve],
    next: unverified.map((name) => siblingSubject(stage, stage.kind, name)),
  };
}

function available(freight: Freight, called: string, observed: Observed, now: number): Explanation {
  const { stage, autoPromotion } = observed;
  const { status = {} } = stage;
  if (isControlFlow(stage) || dueForPromotion(status, observed, now).length > 0)
    return { state: "Moving", message: `is about to take Freight ${called}` };
  const why = !autoPromotion
    ? "auto-promotion is off"
    : status.effectiveAutoPromotionHolds?.[originKey(freight.origin)]
      ? "auto-promotion is held since older Freight was promoted"
      : "auto-promotion passes it over";
  return {
    state: "Waiting",
    message: `waits for somebody to promote Freight ${called}, because ${why}`,
    remedies: [
      commandRemedy(stage, ["slipway", "stage", "promote", stage.metadata.name, called], "promote it"),
    ],
  };
}

function failedIn({ status }: Stage, freight: string): boolean {
  const last = status?.freightHistory?.find(({ items = {} }) =>
    Object.values(items).some(({ name }) => name === freight),
  );
  const phase = last?.verificationHistory?.[0]?.phase;
  return phase === "Failed" || phase === "Error";
}

/** Newer than what the Stage has, or has passed on; newest first. */
function newerFreight(request: FreightRequest, { stage, freight }: Observed): Freight[] {
  const fromOrigin = freight
    .filter((each) => requestFor(stage, each.origin) === request && !isDeleting(each))
    .toSorted(newestFirst);
  const had = fromOrigin.findIndex(({ metadata, status }) =>
    isControlFlow(stage)
      ? entryFor(status?.verifiedIn, stage.metadata.name)
      : currentFreight(stage.status).includes(metadata.name),
  );
  return had < 0 ? fromOrigin : fromOrigin.slice(0, had);
}
