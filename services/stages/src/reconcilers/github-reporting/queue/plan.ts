import { controllerOf, controllerReference, type KubeObject } from "@slipway/resources";
import type { Effect, Plan } from "@slipway/runtime";
import { refreshableAt } from "../../../clients/argo-cd/refresh.ts";
import { mayPredateItsSync } from "../../../clients/argo-cd/report.ts";
import { type Health, metadataFor, stateOf } from "../state.ts";
import type { Observed } from "./observe.ts";
import { queueReports, type QueueUpdate } from "./reports.ts";

const HEALTH_POLL_MS = 10_000;

export type QueueEffect = Effect &
  (
    | { readonly kind: "loadFirstStart" | "checkRollouts" | "readResources" | "requestRefresh" }
    | { readonly kind: "store"; readonly metadata: Partial<KubeObject["metadata"]> }
  );

export function plan(observed: Observed, now: number): Plan<QueueEffect> {
  const { application, firstStart, areRolloutsHealthy, resources } = observed;
  if (firstStart === undefined) return { effects: [{ kind: "loadFirstStart", writes: false }] };

  const update = queueReports({ ...observed, firstStart }, now);
  if (addsReport("Degraded", update, observed)) {
    if (resources === undefined) return { effects: [{ kind: "readResources", writes: false }] };
    const detailed = { ...application, status: { ...application.status, resources } };
    return storing(queueReports({ ...observed, firstStart, application: detailed }, now), observed);
  }
  if (!addsReport("Healthy", update, observed)) return storing(update, observed);

  // A success on GitHub is never taken back, so Argo CD's Healthy is verified first.
  const mayBeOld = Boolean(application.status?.reconciledAt) && mayPredateItsSync(application.status);
  if (!mayBeOld && areRolloutsHealthy) return storing(update, observed);
  if (!mayBeOld && areRolloutsHealthy === undefined)
    return { effects: [{ kind: "checkRollouts", writes: false }] };

  const withoutHealth = queueReports({ ...observed, firstStart, ignoreHealth: true }, now);
  const { effects, wakeAt = Infinity } = storing(withoutHealth, observed);
  const needsRefresh = mayBeOld && refreshableAt(application, now) <= now;
  return {
    effects: needsRefresh ? [{ kind: "requestRefresh" }, ...effects] : effects,
    wakeAt: Math.min(wakeAt, now + HEALTH_POLL_MS),
  };
}

function addsReport(health: Health, { state }: QueueUpdate, { record }: Observed): boolean {
  const queued = new Set(stateOf(record)?.outbox.map(({ id }) => id));
  return state.outbox.some(({ id, change }) => change === health && !queued.has(id));
}

function storing(
  { state, events, wakeAt }: QueueUpdate,
  { application, record, instanceLabel }: Observed,
): Plan<QueueEffect> {
  const changes = metadataFor(state, record, application);
  if (changes === undefined) return { effects: [], wakeAt };

  const instance = application.metadata.labels?.[instanceLabel];
  // Unsent reports must not block the Application's deletion.
  const owner = { ...controllerReference(application), blockOwnerDeletion: false };
  const metadata = {
    ...changes,
    ...(instance && { labels: { [instanceLabel]: instance } }),
    ...((record && controllerOf(record))?.blockOwnerDeletion !== false && { ownerReferences: [owner] }),
  };
  return { effects: [{ kind: "store", metadata, events }], wakeAt };
}
