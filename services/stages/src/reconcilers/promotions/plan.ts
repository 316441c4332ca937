import {
  type Freight,
  type Promotion,
  type PromotionStatus,
  type Stage,
  timestamp,
} from "@slipway/resources";
import type { Effect, Plan } from "@slipway/runtime";
import { TerminalError } from "../../model/terminal-error.ts";
import { candidateFor } from "../stages/availability.ts";
import { isControlFlow } from "../stages/observed.ts";
import { abortRequestOf } from "./abort.ts";
import { type Admitted, collectionFor, referenceTo, targetOf } from "./admission.ts";
import type { Observed } from "./observe.ts";
import { isOvertaken, isSuperseded } from "./overtaken.ts";
import { finish, withRefreshHandled } from "./status.ts";

export type Action = Effect &
  (
    | { readonly kind: "discardSession"; readonly uid: string }
    | ({ readonly promotion: Promotion } & (
        | ({ readonly kind: "admit" } & Omit<Admitted, "snapshot">)
        | { readonly kind: "delete" }
        | { readonly kind: "storeStatus" | "start" | "abort"; readonly status: PromotionStatus }
        | { readonly kind: "runSteps"; readonly stage: Stage }
      ))
  );

const NOTHING: Plan<Action> = { effects: [] };

/** The Promotion's next action. Each write wakes it again for the one after. */
export function plan(observed: Observed, now: number): Plan<Action> {
  const { promotion, session, isInShard, isFresh, terminalError } = observed;
  if (session && session.uid !== promotion?.metadata.uid)
    return { effects: [{ kind: "discardSession", uid: session.uid, writes: false }] };
  if (promotion === undefined || !isInShard) return NOTHING;
  if (terminalError !== undefined) return { effects: [fail(promotion, terminalError, now)] };

  const abort = abortRequestOf(promotion);
  if (abort) {
    const message = `Promotion terminated by ${abort.actor || "user request"}`;
    const status = finish(withRefreshHandled(promotion), "Aborted", message, now);
    return { effects: [{ kind: "abort", promotion, status }] };
  }
  if (!isFresh) return NOTHING;

  try {
    return planProgress(promotion, observed, now);
  } catch (error) {
    if (!(error instanceof TerminalError)) throw error;
    // A Promotion is often created a moment after its Stage or Freight, which may not be in the cache yet.
    return irreversible(fail(promotion, error.message, now));
  }
}

/** Throws a `TerminalError` for a Promotion that cannot run. */
function planProgress(promotion: Promotion, observed: Observed, now: number): Plan<Action> {
  const { stage, freight: allFreight = [], session } = observed;
  if (stage === undefined) throw new TerminalError(`Stage ${promotion.spec.stage} does not exist`);
  const status = withRefreshHandled(promotion);
  const target = (): Freight => targetOf(promotion, stage, allFreight, now);

  if (!status.phase) {
    const freight = target();
    if (observed.observedStage && isOvertaken(promotion, observed.observedStage, now))
      return withdraw(promotion, stage);
    const candidate = candidateFor(stage, freight.origin, allFreight, now);
    return irreversible({ kind: "admit", promotion, stage, freight, candidate });
  }
  if (isControlFlow(stage))
    throw new TerminalError(`Stage ${stage.metadata.name} no longer has steps, and so takes no Promotions`);

  const isRefreshRequested = status.lastHandledRefresh !== promotion.status?.lastHandledRefresh;
  if (stage.status?.currentPromotion?.name !== promotion.metadata.name)
    return isRefreshRequested ? { effects: [{ kind: "storeStatus", promotion, status }] } : NOTHING;

  if (status.phase === "Pending") {
    const freight = target();
    if (isSuperseded(promotion, freight, stage, observed.previous)) return withdraw(promotion, stage);
    const started = {
      phase: "Running",
      startedAt: timestamp(now),
      currentStep: 0,
      freight: referenceTo(freight),
      freightCollection: collectionFor(stage, freight),
    };
    return irreversible({ kind: "start", promotion, status: { ...status, ...started } });
  }

  // Without a session, another replica ran the last step, and its writes may not be in the cache yet.
  if (session === undefined) return irreversible({ kind: "runSteps", promotion, stage });
  const isDue = now >= session.dueAt || session.applicationChanged || isRefreshRequested;
  return isDue
    ? { effects: [{ kind: "runSteps", promotion, stage }] }
    : { effects: [], wakeAt: session.dueAt };
}

function withdraw(promotion: Promotion, stage: Stage): Plan<Action> {
  const message = `Deleted Promotion ${promotion.metadata.name}, which is marked as automatic and is no longer due`;
  const event = { about: stage, type: "Normal", reason: "PromotionOvertaken", message } as const;
  return irreversible({ kind: "delete", promotion, events: [event] });
}

function fail(promotion: Promotion, message: string, now: number): Action {
  return {
    kind: "storeStatus",
    promotion,
    status: finish(withRefreshHandled(promotion), "Errored", message, now),
  };
}

function irreversible(action: Action): Plan<Action> {
  return { effects: [action], irreversible: true };
}
