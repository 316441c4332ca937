// What Slipway reports beyond lifecycle-agent's status. It is in annotations, because that CRD prunes other fields.
import { shellCommand } from "@slipway/api/explain";
import { findCondition, IBU_REPORTS, type ImageBasedUpgrade, timestamp } from "@slipway/resources";
import type { z } from "zod";
import type { KeptData } from "../host/host.ts";
import { type HostState, isAfterPivot } from "../host/state.ts";
import { conditionsOf, desiredStage, isCompleted } from "../transitions/index.ts";
import type { Facts } from "./facts.ts";
import { entryOf } from "./history.ts";
import {
  type Attempt,
  attemptSchema,
  endingOf,
  nextOutcome,
  type Outcome,
  outcomeSchema,
} from "./outcome.ts";

export interface Reported extends Facts {
  readonly host: HostState;
  /** Has the last outcome even if a user has since replaced or deleted the object. */
  readonly lastSeen: ImageBasedUpgrade | undefined;
}

/** Undefined removes an annotation. */
export function withAnnotations(
  object: ImageBasedUpgrade,
  changes: Readonly<Record<string, string | undefined>>,
): ImageBasedUpgrade {
  const entries = Object.entries({ ...object.metadata.annotations, ...changes });
  const annotations = Object.fromEntries(
    entries.filter((entry): entry is [string, string] => entry[1] !== undefined),
  );
  return { ...object, metadata: { ...object.metadata, annotations } };
}

/** The object with the annotations that follow from its status. Applying this again changes nothing. */
export function withReports(object: ImageBasedUpgrade, reported: Reported, now: number): ImageBasedUpgrade {
  const { host, lastSeen, runningVersion, keptData } = reported;
  const attempt = attemptOf(object, reported);
  const last = lastOutcomeOf(object) ?? lastOutcomeOf(lastSeen);
  const outcome = attempt
    ? nextOutcome(last, attempt, endingOf(conditionsOf(object), host), timestamp(now))
    : last;
  return withAnnotations(object, {
    [IBU_REPORTS.runningVersion]: runningVersion,
    [IBU_REPORTS.currentUpgrade]: attempt && JSON.stringify(attempt),
    [IBU_REPORTS.lastUpgrade]: outcome && JSON.stringify(outcome),
    ...(keptData && {
      [IBU_REPORTS.keptData]: keptData.map(keptLine).join("\n") || undefined,
    }),
  });
}

export function lastOutcomeOf(object: ImageBasedUpgrade | undefined): Outcome | undefined {
  return parsed(object, IBU_REPORTS.lastUpgrade, outcomeSchema);
}

export function releaseCommand(name: string): string {
  return shellCommand(["slipway", "ibu", "release", name]);
}

function keptLine({ name, path, reason }: KeptData): string {
  return `${path} on the node: ${reason}. To delete it: ${releaseCommand(name)}`;
}

function attemptOf(object: ImageBasedUpgrade, { host, runningVersion = "" }: Reported): Attempt | undefined {
  const conditions = conditionsOf(object);
  if (findCondition(conditions, "Idle")?.status !== "False") return undefined;
  const known = parsed(object, IBU_REPORTS.currentUpgrade, attemptSchema);
  const wanted = object.spec?.seedImageRef?.version ?? "";
  const runsTarget = isCompleted(conditions, "Prep") && isAfterPivot(host, object);
  return {
    from: known?.from || (runsTarget ? "" : runningVersion),
    // A request for Idle may also change the version in the spec.
    to: desiredStage(object) === "Idle" ? (known?.to ?? wanted) : wanted,
    startedAt: entryOf(object.status?.history, "Prep")?.startTime ?? "",
  };
}

/** Anybody who may patch the object can write any text there, which then counts as none. */
function parsed<T>(object: ImageBasedUpgrade | undefined, key: string, schema: z.ZodType<T>): T | undefined {
  try {
    return schema.parse(JSON.parse(object?.metadata.annotations?.[key] ?? ""));
  } catch {
    return undefined;
  }
}
