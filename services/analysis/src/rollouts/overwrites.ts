// Notices that something else keeps overwriting a Rollout's route, and spaces out the repairs.
import type { Overwrite } from "@slipway/api/traffic";
import { isArgoCd, keyOf, Pod, type Rollout, Service } from "@slipway/resources";
import { type Contest, type WantedRoute, warning } from "./observed.ts";
import { strategyOf } from "./spec.ts";
import { conditionOf, withConditions } from "./status/conditions.ts";
import { exposureOf } from "./status/exposure.ts";
import { type Update, withEvents, withWakeAt } from "./update.ts";

/** This many overwrites of one object, each within `STREAK_MS` of the one before, are a contest. */
const CONTEST_COUNT = 3;
const STREAK_MS = 120_000;
/** The wait between repairs doubles. It stays short where an overwrite sends requests to pods of any revision. */
const WAIT_MS = { first: 1000, max: 16_000, maxForSelectors: 4000 };
const SELECTOR_KINDS = [Service.kind, Pod.kind, "DestinationRule"];
/** A contest ends when nothing has needed repair for this long after a wait. */
const QUIET_MS = 10_000;

interface Streak {
  readonly overwrite: Overwrite;
  readonly count: number;
  readonly repairedAt: number;
}

/** How the next Route call is to treat a difference. */
export interface Repairs {
  readonly isRepeat: boolean;
  readonly leave: readonly Overwrite[];
}

export class Overwrites {
  readonly #lastAsked = new Map<string, string>();
  readonly #streaks = new Map<string, readonly Streak[]>();

  /** A new route is never held back, and neither is any route of an abort or a full promotion that is under way. */
  beforeCall(key: string, wanted: WantedRoute, rollout: Rollout, now: number): Repairs {
    const asked = JSON.stringify([wanted, rollout.status?.abort]);
    const isRepeat = this.#lastAsked.get(key) === asked;
    this.#lastAsked.set(key, asked);
    const isUrgent = isAborting(rollout) || rollout.status?.promoteFull === true;
    const waiting = this.#contested(key, now).filter((streak) => now < nextRepairAt(streak));
    return {
      isRepeat,
      leave: isRepeat && !isUrgent ? waiting.map(({ overwrite }) => overwrite) : [],
    };
  }

  record(key: string, overwrites: readonly Overwrite[], now: number): void {
    const recent = (this.#streaks.get(key) ?? []).filter(({ repairedAt }) => now - repairedAt < STREAK_MS);
    const byObject = new Map(recent.map((streak) => [idOf(streak.overwrite), streak]));
    for (const overwrite of overwrites) {
      const count = (byObject.get(idOf(overwrite))?.count ?? 0) + 1;
      byObject.set(idOf(overwrite), { overwrite, count, repairedAt: now });
    }
    if (byObject.size > 0) this.#streaks.set(key, [...byObject.values()]);
    else this.#streaks.delete(key);
  }

  contestOf(key: string, now: number): Contest | undefined {
    const streaks = this.#contested(key, now);
    if (streaks.length === 0) return undefined;
    const times = streaks.map(nextRepairAt).map((time) => (time > now ? time : time + QUIET_MS));
    const overwrites = streaks.map(({ overwrite }) => overwrite);
    return { message: describe(overwrites), recheckAt: Math.min(...times) };
  }

  forget(key: string): void {
    this.#lastAsked.delete(key);
    this.#streaks.delete(key);
  }

  #contested(key: string, now: number): Streak[] {
    return (this.#streaks.get(key) ?? []).filter(
      (streak) => streak.count >= CONTEST_COUNT && now < nextRepairAt(streak) + QUIET_MS,
    );
  }
}

/** Shows a contest in the status, and holds the update unless somebody has asked for a full promotion. */
export function withContest(update: Update, contest: Contest | undefined): Update {
  const { status, latest, stable, now } = update;
  const before = conditionOf(status, "RouteOverwritten");
  if (contest === undefined)
    return before
      ? { ...update, status: withConditions(status, { RouteOverwritten: undefined }, now) }
      : update;

  const { message, recheckAt } = contest;
  const renew = before?.message !== message;
  const RouteOverwritten = { status: "True", reason: "RouteOverwritten", message, renew } as const;
  const held = {
    ...update,
    status: withConditions(status, { RouteOverwritten }, now),
    mayAdvance: update.mayAdvance && (latest === stable || status.promoteFull === true),
  };
  return withWakeAt(renew ? withEvents(held, warning("RouteOverwritten", message)) : held, recheckAt);
}

/** An abort is over once the aborted revision has no traffic, and no pods either unless they are to be kept. */
function isAborting(rollout: Rollout): boolean {
  const status = rollout.status ?? {};
  const hasPodsToLose =
    (status.updatedReplicas ?? 0) > 0 && strategyOf(rollout).abortScaleDownDelaySeconds !== 0;
  return status.abort === true && (hasPodsToLose || exposureOf(rollout, status) !== undefined);
}

function nextRepairAt({ overwrite, count, repairedAt }: Streak): number {
  const max = SELECTOR_KINDS.includes(overwrite.kind) ? WAIT_MS.maxForSelectors : WAIT_MS.max;
  return repairedAt + Math.min(WAIT_MS.first * 2 ** (count - CONTEST_COUNT), max);
}

function idOf(overwrite: Overwrite): string {
  return `${overwrite.kind}/${keyOf(overwrite)}`;
}

function describe(overwrites: readonly Overwrite[]): string {
  const sentences = overwrites.map(
    ({ kind, name, manager }) => `${manager || "something"} keeps overwriting ${kind} "${name}"`,
  );
  const byArgoCd = overwrites.filter(({ manager }) => isArgoCd(manager));
  const advice = byArgoCd.some(({ kind }) => kind === Service.kind)
    ? "its Application must ignore /spec/selector/rollouts-pod-template-hash in Services, with RespectIgnoreDifferences=true"
    : "its Application needs the ignoreDifferences on the router's page of the manual";
  return [...sentences.toSorted(), ...(byArgoCd.length > 0 ? [advice] : [])].join("; ");
}
