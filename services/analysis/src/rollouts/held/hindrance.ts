// Why a Rollout cannot go on, and how its status says so.
import type { Event } from "@slipway/kube";
import type { RolloutStatus } from "@slipway/resources";
import type { Problem } from "../../pod-template/index.ts";
import { type Observed, type Plan, warning, withLogs } from "../observed.ts";
import { conditionOf, withConditions } from "../status/conditions.ts";
import { phaseOf } from "../status/phase.ts";
import { generationsOf } from "../status/summarize.ts";
import { statusWrite } from "../status/write.ts";

export interface Hindrance {
  readonly reason: "InvalidSpec" | "ReplicaSetCreateError";
  /** For an invalid spec, it starts with the field. */
  readonly message: string;
  /** It can end without any event that we watch, as when quota frees up. */
  readonly isPolled?: boolean;
}

const POLL_MS = 10_000;
const MAX_VALUE_LENGTH = 200;

export function invalid(fault: string | Problem): Hindrance {
  if (typeof fault === "string") return { reason: "InvalidSpec", message: fault };
  const value =
    fault.value === undefined
      ? "Required value"
      : `Invalid value: ${JSON.stringify(fault.value).slice(0, MAX_VALUE_LENGTH)}`;
  return invalid(`${fault.field}: ${value}: ${fault.detail}`);
}

/** Stores `status` with the hindrance in it. */
export function reporting(
  { reason, message: cause, isPolled }: Hindrance,
  observed: Observed,
  status: RolloutStatus,
  now: number,
  events: readonly Event[] = [],
): Plan {
  const { rollout } = observed;
  const stored = rollout.status ?? {};
  const isInvalid = reason === "InvalidSpec";
  const message = isInvalid ? `The Rollout "${rollout.metadata.name}" is invalid: ${cause}` : cause;
  const before = conditionOf(stored, isInvalid ? "InvalidSpec" : "Progressing");
  const isNews = isInvalid ? before?.message !== message : before?.reason !== reason && !status.abort;

  // A summary has dropped the stored condition, whose times are to be kept.
  const isDropped = isInvalid && before !== undefined && conditionOf(status, "InvalidSpec") === undefined;
  const stated = withConditions(
    isDropped ? { ...status, conditions: [...(status.conditions ?? []), before] } : status,
    isInvalid
      ? { InvalidSpec: { status: "True", reason, message, renew: isNews } }
      : {
          InvalidSpec: undefined,
          ...(!status.abort && { Progressing: { status: "False", reason, message } }),
        },
    now,
  );
  const phase =
    isInvalid || status.abort ? phaseOf(rollout, stated) : { phase: "Progressing" as const, message };
  const effects = statusWrite(rollout, { ...stated, ...phase, ...generationsOf(observed) }, [
    ...events,
    ...(isNews ? [warning(reason, message)] : []),
  ]);
  return { effects: withLogs(effects, [message]), wakeAt: isPolled ? now + POLL_MS : undefined };
}
