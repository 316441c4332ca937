// Notices that something else keeps overwriting a Rollout's route, and spaces out the repairs.
import type { Overwrite } from "@slipway/api/traffic";
import { isArgoCdSync, keyOf, Pod, type Rollout, Service, timestamp } from "@slipway/resources";
import { type Contest, type WantedRoute, warning } from "./observed.ts";
import { canaryOf, strategyOf } from "./spec.ts";
import { conditionOf, withConditions } from "./status/conditions.ts";
import { exposureOf } from "./status/exposure.ts";
import { type Update, withEvents, withWakeAt } from "./update.ts";

/** This many overwrites of one object, each within `STREAK_MS` of the one before, are a contest. */
const CONTEST_COUNT = 3;
const STREAK_MS = 120_000;
/** A person who applies a route a few times is no rival, so `kubectl` starts a contest only at a script's pace. */
const KUBECTL_STREAK_MS = 10_000;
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
  readonly #applied = new Map<string, string>();
  readonly #streaks = new Map<string, readonly Streak[]>();

  /** A new route is never held back, and neither is any route of an abort or a full promotion that is under way. */
  beforeCall(key: string, wanted: WantedRoute, rollout: Rollout, now: number): Repairs {
    const isRepeat = this.#applied.get(key) === routeId(wanted, rollout);
    // A call that fails may have written some of the new route, so the old one is no longer known to be in place.
    if (!isRepeat) this.#applied.delete(key);
    const isUrgent = isAborting(rollout) || rollout.status?.promoteFull === true;
    const waiting = this.#contested(key, now).filter((streak) => now < nextRepairAt(streak));
    return {
      isRepeat,
      leave: isRepeat && !isUrgent ? waiting.map(({ overwrite }) => overwrite) : [],
    };
  }

  /** Only for a call that succeeded. Until one has, a difference is no overwrite. */
  afterCall(
    key: string,
    wanted: WantedRoute,
    rollout: Rollout,
    overwrites: readonly Overwrite[],
    now: number,
  ): void {
    this.#applied.set(key, routeId(wanted, rollout));
    const recent = (this.#streaks.get(key) ?? []).filter((streak) => now < endOf(streak));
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
    this.#applied.delete(key);
    this.#streaks.delete(key);
  }

  #contested(key: string, now: number): Streak[] {
    return (this.#streaks.get(key) ?? []).filter(
      (streak) => streak.count >= CONTEST_COUNT && now < nextRepairAt(streak) + QUIET_MS,
    );
  }
}

/** Shows a contest in the status, and holds the update unless it skips its steps, as a full promotion or a rollback does. */
export function withContest(update: Update, contest: Contest | undefined): Update {
  const { status, latest, stable, now } = update;
  const before = conditionOf(status, "RouteOverwritten");
  if (contest === undefined) return before ? afterContest(update) : update;

  const { message, recheckAt } = contest;
  const renew = before?.message !== message;
  const RouteOverwritten = { status: "True", reason: "RouteOverwritten", message, renew } as const;
  const held = {
    ...update,
    status: withConditions(status, { RouteOverwritten }, now),
    mayAdvance: update.mayAdvance && (latest === stable || update.shortcut !== undefined),
  };
  return withWakeAt(renew ? withEvents(held, warning("RouteOverwritten", message)) : held, recheckAt);
}

/** What was measured or waited out at the wrong weight proves nothing, so the current step starts again. */
function afterContest(update: Update): Update {
  const { status, now } = update;
  const pauseConditions = status.pauseConditions?.map((pause) => ({ ...pause, startTime: timestamp(now) }));
  return {
    ...update,
    status: withConditions({ ...status, pauseConditions }, { RouteOverwritten: undefined }, now),
    mayAdvance: false,
    repeatsGate: true,
  };
}

/** An abort is over once the aborted revision has no traffic, and no pods either unless they are to be kept. */
function isAborting(rollout: Rollout): boolean {
  const status = rollout.status ?? {};
  const hasPodsToLose =
    (status.updatedReplicas ?? 0) > 0 && strategyOf(rollout).abortScaleDownDelaySeconds !== 0;
  return status.abort === true && (hasPodsToLose || exposureOf(rollout, status) !== undefined);
}

/** A change to the routers' settings makes a new route too, although the weights are the same. */
function routeId(wanted: WantedRoute, rollout: Rollout): string {
  return JSON.stringify([wanted, canaryOf(rollout)?.trafficRouting, rollout.status?.abort]);
}

function endOf({ overwrite, count, repairedAt }: Streak): number {
  const mayBePerson = overwrite.manager.startsWith("kubectl") && count < CONTEST_COUNT;
  return repairedAt + (mayBePerson ? KUBECTL_STREAK_MS : STREAK_MS);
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
  const byArgoCd = overwrites.filter(({ manager }) => isArgoCdSync(manager));
  const advice = byArgoCd.some(({ kind }) => kind === Service.kind)
    ? "its Application must ignore /spec/selector/rollouts-pod-template-hash in Services, with RespectIgnoreDifferences=true"
    : "its Application needs the ignoreDifferences on the router's page of the manual";
  return [...sentences.toSorted(), ...(byArgoCd.length > 0 ? [advice] : [])].join("; ");
}
