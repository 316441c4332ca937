// Which release a caller who names no Promotion means.
import type { Freight, Promotion, PromotionStatus, Stage } from "@slipway/resources";
import { originKey } from "../model/freight-identity.ts";
import { isFinished } from "../reconcilers/promotions/phase.ts";
import { newestFirst, requestFor } from "../reconcilers/stages/availability.ts";
import { currentCollection } from "../reconcilers/stages/observed.ts";
import { freightOf, oldestFirst } from "../reconcilers/stages/queue.ts";
import { called, freightMatching } from "./choose-freight.ts";
import type { Judgement } from "./release.ts";

/** Once a Promotion has been deleted, the Stage's copy of it is all that is left. */
export interface Chosen {
  readonly name: string;
  readonly status: PromotionStatus | undefined;
  readonly promotion?: Promotion;
}

export function asChosen(promotion: Promotion): Chosen {
  return { name: promotion.metadata.name, status: promotion.status, promotion };
}

/** `promotions` are the Stage's own. Without a release, it says what that means for the caller. */
export function chooseRelease(
  stage: Stage,
  promotions: readonly Promotion[],
  asked: string,
  all: readonly Freight[],
): Chosen | Judgement {
  if (asked === "") return latestOfAll(stage, promotions);
  // A tag such as `main` moves, and one commit can be in much Freight. The verdict on an older piece says nothing.
  const [freight] = freightMatching(asked, all)
    .filter(({ origin }) => requestFor(stage, origin))
    .sort(newestFirst);
  if (freight === undefined) return waiting(`there is no Freight "${asked}" for this Stage yet`);

  const { name } = freight.metadata;
  const promotion = latestOf(promotions.filter((each) => freightOf(each) === name));
  if (promotion) return asChosen(promotion);
  const heldName = currentCollection(stage.status)?.items?.[originKey(freight.origin)]?.name;
  const last = stage.status?.lastPromotion;
  if (last && heldName === name) return { name: last.name, status: { ...last.status, freight: { name } } };
  const held = all.find(({ metadata }) => metadata.name === heldName);
  return held && newestFirst(held, freight) < 0
    ? {
        verdict: "Replaced",
        message: `the Stage has ${called(held)}, which is newer than ${called(freight)}`,
      }
    : waiting(`the Freight ${called(freight)} has not been promoted yet`);
}

function latestOfAll({ status }: Stage, promotions: readonly Promotion[]): Chosen | Judgement {
  const [promotion, last] = [latestOf(promotions), status?.lastPromotion];
  if (last === undefined) return promotion ? asChosen(promotion) : waiting("nothing has been promoted yet");
  const isLastKept = promotions.some(({ metadata }) => metadata.name === last.name);
  const isLater = ({ status: own }: Promotion): boolean =>
    !(Date.parse(own?.finishedAt ?? "") <= Date.parse(last.status?.finishedAt ?? ""));
  return promotion && (isLastKept || isLater(promotion))
    ? asChosen(promotion)
    : { name: last.name, status: last.status };
}

/** The last in the queue, or else the newest. One that was aborted before its turn was taken back, and is no release. */
function latestOf(promotions: readonly Promotion[]): Promotion | undefined {
  const newest = promotions.toSorted(oldestFirst).reverse();
  const isTakenBack = ({ status }: Promotion): boolean =>
    status?.phase === "Aborted" && status.startedAt === undefined;
  return newest.find((each) => !isFinished(each)) ?? newest.find((each) => !isTakenBack(each)) ?? newest[0];
}

function waiting(message: string): Judgement {
  return { verdict: "Waiting", message };
}
