// The errors that block a Rollout, and how its status reports them.
import type { Event } from "@slipway/kube";
import type { RolloutStatus } from "@slipway/resources";
import type { ValidationError } from "../../pod-template/index.ts";
import { shortened } from "../../runs/fit.ts";
import { type Observed, type Plan, warning, withLogs } from "../observed.ts";
import { conditionOf, withConditions } from "../status/conditions.ts";
import { phaseOf } from "../status/phase.ts";
import { generationsOf } from "../status/summarize.ts";
import { statusWrite } from "../status/write.ts";

export interface BlockingError {
  readonly reason: "InvalidSpec" | "ReplicaSetCreateError";
  /** For an invalid spec, it starts with the field. */
  readonly message: string;
  /** The error can clear without a watch event, as when quota frees up, so the Rollout is polled. */
  readonly isPolled?: boolean;
}

const POLL_MS = 10_000;
const MAX_VALUE_LENGTH = 200;
/** A message can quote a name of any length, and the status that holds it may also have to store an abort. */
const MAX_MESSAGE_LENGTH = 2000;

export function invalid(error: string | ValidationError): BlockingError {
  if (typeof error === "string")
    return { reason: "InvalidSpec", message: shortened(error, MAX_MESSAGE_LENGTH) };
  const value =
    error.value === undefined
      ? "Required value"
      : `Invalid value: ${JSON.stringify(error.value).slice(0, MAX_VALUE_LENGTH)}`;
  return invalid(`${error.field}: ${value}: ${error.detail}`);
}

/** Plans the write of `status`, with the error added to its conditions. */
export function reportError(
  { reason, message: cause, isPolled }: BlockingError,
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
  const isNew = isInvalid ? before?.message !== message : before?.reason !== reason && !status.abort;

  // `summarize` removes InvalidSpec. The stored condition is put back, so that its times are kept.
  const isDropped = isInvalid && before !== undefined && conditionOf(status, "InvalidSpec") === undefined;
  const stated = withConditions(
    isDropped ? { ...status, conditions: [...(status.conditions ?? []), before] } : status,
    isInvalid
      ? { InvalidSpec: { status: "True", reason, message, renew: isNew } }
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
    ...(isNew ? [warning(reason, message)] : []),
  ]);
  return { effects: withLogs(effects, [message]), wakeAt: isPolled ? now + POLL_MS : undefined };
}
