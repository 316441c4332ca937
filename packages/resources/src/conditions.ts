// Sets the conditions of a status, so that their times move only when something has changed.
import { timestamp } from "./object.ts";

/** What every kind's conditions have in common. A kind gives the optional fields that its schema has. */
interface AnyCondition {
  readonly type: string;
  readonly status: string;
  readonly reason?: string | undefined;
  readonly message?: string | undefined;
  readonly observedGeneration?: number | undefined;
  /** Argo's kinds have it. It is stored only when the condition is rewritten. */
  readonly lastUpdateTime?: string | undefined;
  readonly lastTransitionTime?: string | undefined;
}

/** A condition as a planner wants it. The setter adds the transition time. */
export type WantedCondition<C extends AnyCondition> = Omit<C, "lastTransitionTime"> & AnyCondition;

export interface SetConditionOptions {
  /**
   * When a stored condition with the same status is rewritten. The default is "onChange": when its reason, message
   * or observed generation differs. "onNewReason" compares the reason alone, and "always" renews `lastUpdateTime`.
   */
  readonly rewrite?: "onChange" | "onNewReason" | "always" | undefined;
}

export function findCondition<C extends AnyCondition>(
  conditions: readonly C[] | undefined,
  type: string,
): C | undefined {
  return conditions?.find((condition) => condition.type === type);
}

/** Sets one condition and keeps the others. It stays in its place, or goes last if its type is new. */
export function setCondition<C extends AnyCondition>(
  stored: readonly C[] | undefined = [],
  wanted: WantedCondition<NoInfer<C>>,
  now: number,
  options: SetConditionOptions = {},
): C[] {
  const before = findCondition(stored, wanted.type);
  const after = nextCondition(before, wanted, now, options);
  return before ? stored.map((condition) => (condition === before ? after : condition)) : [...stored, after];
}

/** Sets the whole list, in the order of `wanted`. A stored condition of any other type is dropped. */
export function replaceConditions<C extends AnyCondition>(
  stored: readonly C[] | undefined,
  wanted: readonly WantedCondition<NoInfer<C>>[],
  now: number,
): C[] {
  return wanted.map((condition) => nextCondition(findCondition(stored, condition.type), condition, now, {}));
}

function nextCondition<C extends AnyCondition>(
  before: C | undefined,
  wanted: WantedCondition<C>,
  now: number,
  { rewrite = "onChange" }: SetConditionOptions,
): C {
  if (before?.status !== wanted.status || before.lastTransitionTime === undefined)
    return { ...wanted, lastTransitionTime: timestamp(now) } as C;

  const hasNewReason = before.reason !== wanted.reason;
  const hasNewDetail =
    before.message !== wanted.message || before.observedGeneration !== wanted.observedGeneration;
  const isRewritten = rewrite === "always" || hasNewReason || (rewrite === "onChange" && hasNewDetail);
  return isRewritten ? ({ ...wanted, lastTransitionTime: before.lastTransitionTime } as C) : before;
}
