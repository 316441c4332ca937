import { sleep } from "@slipway/async";
import { sameJson } from "@slipway/kube";
import { type Application, keyOf, revisionsIn } from "@slipway/resources";
import { z } from "zod";
import { isRefreshing, refreshableAt, requestRefresh } from "../../clients/argo-cd/refresh.ts";
import {
  comparisonError,
  isSyncing,
  mayPredateItsSync,
  outOfSync,
  syncFailure,
} from "../../clients/argo-cd/report.ts";
import { rolloutIssues } from "../../clients/argo-cd/rollouts.ts";
import { retryApiCall } from "../../clients/kubernetes/retry.ts";
import { defineStep, type Outcome, type StepContext } from "../step.ts";
import {
  type ApplicationTarget,
  ARGOCD_TIMEOUT_MS,
  findApplications,
  isNamedOneWay,
  ONE_WAY,
  targetFields,
} from "./targets.ts";

const condition = z.enum(["health", "sync", "operation", "suspended", "degraded"]);
type Condition = z.output<typeof condition>;

const HEALTH: Readonly<Partial<Record<Condition, string>>> = {
  health: "Healthy",
  suspended: "Suspended",
  degraded: "Degraded",
};

const entry = z
  .strictObject({
    ...targetFields,
    waitFor: z.array(condition).min(1).default(["health", "sync", "operation"]),
  })
  .refine(isNamedOneWay, ONE_WAY);

type Entry = ApplicationTarget & { readonly waitFor: readonly Condition[] };

/** A Rollout's change does not wake the step. */
const POLL_MS = 10_000;

const NOT_ASSESSED = "has not been assessed since its last sync";
const NOT_REFRESHED = "has not been refreshed yet";

const lastSeen = z.record(z.string(), z.string()).catch({});

export const argocdWait = defineStep({
  config: z.strictObject({ apps: z.array(entry).min(1) }),
  timeoutMs: ARGOCD_TIMEOUT_MS,
  run({ apps }, context) {
    const { settings, wakeOn, earlierOutput, signal } = context;
    const entries = apps.map((app) => ({ ...app, namespace: app.namespace || settings.argocdNamespace }));
    wakeOn(entries);
    const seen = new Map(Object.entries(lastSeen.parse(earlierOutput?.["healthStatus"])));
    return retryApiCall(() => wait(entries, seen, context), signal);
  },
});

/** `seen` has the last health of each Application that the step has asked Argo CD to refresh. */
async function wait(
  entries: readonly Entry[],
  seen: Map<string, string>,
  context: StepContext,
): Promise<Outcome> {
  const { cluster, signal } = context;
  const waiting: string[] = [];
  for (const { waitFor, ...target } of entries) {
    // Live, since the cache may not yet show the sync that the last step waited for.
    for (const application of await findApplications(target, cluster.live)) {
      const key = keyOf(application.metadata);
      const before = seen.get(key);
      // Until Argo CD has looked at git again, the status may be that of the release before. A refresh that is already
      // under way may have looked too early.
      if (before === undefined || isRefreshing(application)) {
        if (!isRefreshing(application)) {
          await requestRefresh(application, cluster, signal);
          seen.set(key, healthOf(application));
        }
        waiting.push(`Application ${key} ${NOT_REFRESHED}`);
        continue;
      }
      const failure = failureOf(application, before, waitFor);
      if (failure) return { status: "Failed", message: `Application ${key} ${failure}` };
      if (isAssessed(application) || isSound(healthOf(application))) seen.set(key, healthOf(application));
      const why = await waitingReason(application, waitFor, context);
      if (why) waiting.push(`Application ${key} ${why}`);
    }
  }
  const output = { healthStatus: Object.fromEntries(seen) };
  return waiting.length > 0
    ? { status: "Running", message: waiting.join("; "), output, pollMs: POLL_MS }
    : { status: "Succeeded", output };
}

async function waitingReason(
  application: Application,
  waitFor: readonly Condition[],
  context: StepContext,
): Promise<string | undefined> {
  const why = unmetCondition(application, waitFor);
  if (why === NOT_ASSESSED) await requestAssessment(application, context);
  const failure = standingFailure(application);
  if (why) return [why, failure].filter(Boolean).join(", and ");
  if (!waitFor.includes("health") || healthOf(application) !== "Healthy") return undefined;
  // After a failed sync, what is healthy may be the release before.
  const issues = failure ? [failure] : await rolloutIssues(application, context.client);
  return issues.length > 0 ? `is Healthy, but ${issues.join(", and ")}` : undefined;
}

/** The last sync's failure, unless git has since gone on to a revision that needs no sync, as a revert does. */
function standingFailure(application: Application): string | undefined {
  const { sync, operationState } = application.status ?? {};
  const isPast =
    sync?.status === "Synced" && !sameJson(revisionsIn(sync), revisionsIn(operationState?.syncResult));
  return isPast ? undefined : syncFailure(application);
}

async function requestAssessment(application: Application, { cluster, signal }: StepContext): Promise<void> {
  const delay = refreshableAt(application, Date.now()) - Date.now();
  if (delay > 0) await sleep(delay, signal);
  await requestRefresh(application, cluster, signal);
}

/** Why the step must still wait, judging by the Application's status alone. */
export function unmetCondition(application: Application, waitFor: readonly Condition[]): string | undefined {
  const unsynced = outOfSync(application);
  const accepted = waitFor.flatMap((each) => HEALTH[each] ?? []);
  const health = healthOf(application);
  // A sync with a later wave or hook goes on for as long as a Rollout is paused.
  const needsEnd = waitFor.includes("operation") || (accepted.length > 0 && health !== "Suspended");
  if (needsEnd && isSyncing(application)) return "is syncing";
  if (waitFor.includes("sync") && unsynced) return unsynced;
  if (accepted.length === 0) return undefined;
  if (mayPredateItsSync(application.status)) return NOT_ASSESSED;
  return accepted.includes(health) ? undefined : `is ${health}, not ${accepted.join(" or ")}`;
}

function failureOf(
  application: Application,
  before: string,
  waitFor: readonly Condition[],
): string | undefined {
  const wantsHealth = waitFor.includes("health") && !waitFor.includes("degraded");
  const hasRegressed = isSound(before) && isAssessed(application) && healthOf(application) === "Degraded";
  return comparisonError(application) ?? (wantsHealth && hasRegressed ? "became Degraded" : undefined);
}

function isAssessed(application: Application): boolean {
  return !isSyncing(application) && !mayPredateItsSync(application.status);
}

function healthOf({ status }: Application): string {
  return status?.health?.status || "Unknown";
}

function isSound(health: string): boolean {
  return health !== "Degraded" && health !== "Unknown";
}
