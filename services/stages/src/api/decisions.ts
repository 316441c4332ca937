// What each verb would do to the objects as they are. A refusal is thrown.
import { failedPrecondition, invalidArgument } from "@slipway/api/errors";
import type { MergePatch } from "@slipway/kube";
import {
  type Freight,
  isDeleting,
  KARGO,
  namespaceOf,
  type Promotion,
  type Stage,
  timestamp,
} from "@slipway/resources";
import { isFinished } from "../reconcilers/promotions/phase.ts";
import { availableFrom, candidateFor, entryFor, requestFor } from "../reconcilers/stages/availability.ts";
import { isControlFlow, latestVerification } from "../reconcilers/stages/observed.ts";
import { isUnfinished, requestAbout } from "../reconcilers/stages/verification.ts";
import { freightCalled } from "./choose-freight.ts";

export interface Decision {
  /** Absent when there is nothing to do. */
  readonly patch?: MergePatch;
  readonly message: string;
}

export function freightToPromote(
  stage: Stage,
  asked: { readonly freight: string; readonly warehouse: string },
  all: readonly Freight[],
  now: number,
): Freight {
  const { name } = stage.metadata;
  if (isDeleting(stage)) throw failedPrecondition(`Stage "${name}" is being deleted`);
  if (isControlFlow(stage)) throw failedPrecondition(`Stage "${name}" has no steps, and takes no Promotions`);
  if (asked.freight === "") return newestAvailable(stage, asked.warehouse, all, now);

  const fromWarehouse = all.filter(({ origin }) => asked.warehouse === "" || origin.name === asked.warehouse);
  const freight = freightFor(stage, asked.freight, fromWarehouse);
  const { stages = [], availabilityStrategy, requiredSoakTime } = sourcesFor(stage, freight);
  const from = availableFrom(freight, stage, now);
  if (from <= now) return freight;

  const upstream = stages.join(availabilityStrategy === "All" ? " and " : " or ");
  const verified = `verified${requiredSoakTime ? ` and soaked for ${requiredSoakTime}` : ""} in ${upstream}, or `;
  const why = Number.isFinite(from)
    ? `it soaks until ${timestamp(from)}`
    : `it must be ${upstream && verified}approved`;
  throw failedPrecondition(`Freight "${asked.freight}" is not available to Stage "${name}": ${why}`);
}

/** Another Warehouse's Freight with the same tag is no reason to ask which is meant. */
export function freightFor(stage: Stage, name: string, all: readonly Freight[]): Freight {
  const isRequested = ({ origin }: Freight): boolean => requestFor(stage, origin) !== undefined;
  return freightCalled({ namespace: namespaceOf(stage), name }, all, isRequested);
}

export function approve(freight: Freight, stage: Stage, now: number): Decision {
  const { name } = stage.metadata;
  sourcesFor(stage, freight);
  const approved = `approved ${freight.alias ?? freight.metadata.name} for ${name}`;
  if (entryFor(freight.status?.approvedFor, name)) return { message: `already ${approved}` };
  return {
    patch: { status: { approvedFor: { [name]: { approvedAt: timestamp(now) } } } },
    message: approved,
  };
}

export function abortPromotion(promotion: Promotion, actor: string): Decision {
  if (promotion.status?.phase === "Aborted") return { message: "already aborted" };
  if (isFinished(promotion))
    throw failedPrecondition(
      `Promotion "${promotion.metadata.name}" has already ended ${promotion.status?.phase}`,
    );
  return annotate(KARGO.abort, JSON.stringify({ action: "terminate", actor }), "asked to abort");
}

export function abortVerification(stage: Stage, actor: string): Decision {
  const verification = latestVerification(stage.status);
  if (verification === undefined || !isUnfinished(verification))
    throw failedPrecondition(`Stage "${stage.metadata.name}" has no verification under way`);
  return annotate(
    KARGO.abort,
    JSON.stringify({ id: verification.id, actor }),
    "asked to abort the verification",
  );
}

export function reverify(stage: Stage, actor: string): Decision {
  const { metadata, status } = stage;
  const verification = latestVerification(status);
  if (verification === undefined)
    throw failedPrecondition(`what is in Stage "${metadata.name}" has had no verification to repeat`);
  if (isUnfinished(verification)) throw failedPrecondition(`Stage "${metadata.name}" is being verified now`);
  if (requestAbout(verification, stage, KARGO.reverify)) return { message: "already asked to verify again" };
  const when = status?.health?.status === "Healthy" ? "" : ", once it is healthy";
  return annotate(
    KARGO.reverify,
    JSON.stringify({ id: verification.id, actor }),
    `asked to verify again${when}`,
  );
}

export function refresh(token: string): Decision {
  return annotate(KARGO.refresh, token, "asked to refresh");
}

function newestAvailable(stage: Stage, warehouse: string, all: readonly Freight[], now: number): Freight {
  const { name } = stage.metadata;
  const [origin, another] = stage.spec.requestedFreight
    .map((request) => request.origin)
    .filter((each) => warehouse === "" || each.name === warehouse);
  if (origin === undefined) throw notRequested(stage, warehouse);
  if (another) throw invalidArgument(`Stage "${name}" requests several Warehouses: name one, or the Freight`);
  const candidate = candidateFor(stage, origin, all, now);
  if (candidate) return candidate;
  throw failedPrecondition(`no Freight from Warehouse "${origin.name}" is available to Stage "${name}"`);
}

function sourcesFor(stage: Stage, { origin }: Freight): Stage["spec"]["requestedFreight"][number]["sources"] {
  const request = requestFor(stage, origin);
  if (request === undefined) throw notRequested(stage, origin.name);
  return request.sources;
}

function notRequested({ metadata }: Stage, warehouse: string): Error {
  return failedPrecondition(`Stage "${metadata.name}" requests no Freight from Warehouse "${warehouse}"`);
}

function annotate(key: string, value: string, message: string): Decision {
  return { patch: { metadata: { annotations: { [key]: value } } }, message };
}
