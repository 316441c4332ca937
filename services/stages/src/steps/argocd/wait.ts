import { sleep } from "@slipway/async";
import { isConflict } from "@slipway/kube";
import { type Application, keyOf } from "@slipway/resources";
import { z } from "zod";
import { refreshableAt, requestRefresh } from "../../clients/argo-cd/refresh.ts";
import { isSyncing, mayPredateItsSync, outOfSync } from "../../clients/argo-cd/report.ts";
import { rolloutIssues } from "../../clients/argo-cd/rollouts.ts";
import { retryApiCall } from "../../clients/kubernetes/retry.ts";
import { defineStep, type StepContext } from "../step.ts";
import { ARGOCD_TIMEOUT_MS, findApplications, isNamedOneWay, ONE_WAY, targetFields } from "./targets.ts";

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

/** Neither a Rollout's change nor a refresh that changes nothing wakes the step. */
const POLL_MS = 10_000;

const NOT_ASSESSED = "has not been assessed since its last sync";

const lastSeen = z.record(z.string(), z.string()).catch({});

export const argocdWait = defineStep({
  config: z.strictObject({ apps: z.array(entry).min(1) }),
  timeoutMs: ARGOCD_TIMEOUT_MS,
  async run({ apps }, context) {
    const { cluster, settings, wakeOn, earlierOutput, signal } = context;
    const entries = apps.map((app) => ({ ...app, namespace: app.namespace || settings.argocdNamespace }));
    wakeOn(entries);
    const before = lastSeen.parse(earlierOutput?.["healthStatus"]);
    const healthStatus: Record<string, string> = {};
    const waiting: string[] = [];

    for (const target of entries) {
      // Live, since the cache may not yet show the sync that the last step waited for.
      for (const application of await retryApiCall(() => findApplications(target, cluster.live), signal)) {
        const key = keyOf(application.metadata);
        healthStatus[key] = healthOf(application);
        if (hasRegressed(before[key], healthStatus[key], target.waitFor))
          return { status: "Failed", message: `Application ${key} became Degraded` };
        const why = await waitingReason(application, target.waitFor, context);
        if (why) waiting.push(`Application ${key} ${why}`);
      }
    }
    const output = { healthStatus };
    return waiting.length > 0
      ? { status: "Running", message: waiting.join("; "), output, pollMs: POLL_MS }
      : { status: "Succeeded", output };
  },
});

async function waitingReason(
  application: Application,
  waitFor: readonly Condition[],
  context: StepContext,
): Promise<string | undefined> {
  const why = unmetCondition(application, waitFor);
  if (why === NOT_ASSESSED) await requestAssessment(application, context);
  if (why || !waitFor.includes("health") || healthOf(application) !== "Healthy") return why;
  const issues = await rolloutIssues(application, context.client);
  return issues.length > 0 ? `is Healthy, but ${issues.join(", and ")}` : undefined;
}

async function requestAssessment(application: Application, { cluster, signal }: StepContext): Promise<void> {
  const delay = refreshableAt(application, Date.now()) - Date.now();
  if (delay === Infinity) return;
  if (delay > 0) await sleep(delay, signal);
  await retryApiCall(
    () =>
      requestRefresh(application, cluster, signal).catch((error: unknown) => {
        // The Application has changed, and the step will look at it again.
        if (!isConflict(error)) throw error;
      }),
    signal,
  );
}

/** Why the step must still wait, judging by the Application's status alone. */
export function unmetCondition(application: Application, waitFor: readonly Condition[]): string | undefined {
  const unsynced = outOfSync(application);
  const accepted = waitFor.flatMap((each) => HEALTH[each] ?? []);
  if (waitFor.includes("operation") && isSyncing(application)) return "is syncing";
  if (waitFor.includes("sync") && unsynced) return unsynced;
  if (accepted.length === 0) return undefined;
  if (mayPredateItsSync(application.status)) return NOT_ASSESSED;
  const health = healthOf(application);
  return accepted.includes(health) ? undefined : `is ${health}, not ${accepted.join(" or ")}`;
}

function healthOf({ status }: Application): string {
  return status?.health?.status || "Unknown";
}

function hasRegressed(before: string | undefined, health: string, waitFor: readonly Condition[]): boolean {
  const wasSound = before !== undefined && before !== "Degraded" && before !== "Unknown";
  return wasSound && health === "Degraded" && waitFor.includes("health") && !waitFor.includes("degraded");
}
