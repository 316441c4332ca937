import {
  Application,
  ApplicationHealth,
  controllerOf,
  controllerReference,
  keyOf,
  refOf,
} from "@slipway/resources";
import type { Controller, Reconciled } from "@slipway/runtime";
import { refreshableAt, requestRefresh } from "../../clients/argo-cd/refresh.ts";
import { mayPredateItsSync } from "../../clients/argo-cd/report.ts";
import { rolloutIssues } from "../../clients/argo-cd/rollouts.ts";
import { ledgerOf, metadataFor } from "./ledger.ts";
import { type Observed, type Plan, plan } from "./plan.ts";
import { isRecordOf, type Reporting } from "./reporting.ts";

const DOUBT_POLL_MS = 10_000;

/** Writes down what happens to each Application. It never calls GitHub, so it misses nothing while that is slow. */
export function observer({
  cluster,
  client,
  events,
  scope,
  config,
  clock,
  firstStart,
}: Reporting): Controller {
  /** A success is never taken back, so a new report of health is checked first. */
  async function planWithProof(observed: Observed, signal: AbortSignal): Promise<Plan> {
    const { application, record } = observed;
    const now = clock.now();
    const trusting = plan(observed, now);
    const queued = new Set(ledgerOf(record)?.outbox.map(({ id }) => id));
    if (!trusting.ledger.outbox.some(({ id, change }) => change === "Healthy" && !queued.has(id)))
      return trusting;

    if (application.status?.reconciledAt && mayPredateItsSync(application.status)) {
      if (refreshableAt(application, now) <= now) await requestRefresh(application, cluster, signal);
    } else if ((await rolloutIssues(application, client)).length === 0) return trusting;
    const doubting = plan({ ...observed, isHealthDoubted: true }, now);
    return { ...doubting, wakeAt: Math.min(doubting.wakeAt ?? Infinity, now + DOUBT_POLL_MS) };
  }

  async function observe(key: string, mayBeStale: boolean, signal: AbortSignal): Promise<Reconciled> {
    const ref = refOf(key);
    const application = await cluster.get(Application, ref);
    if (application === undefined || !scope.handles(application)) return {};
    const record = await cluster.get(ApplicationHealth, ref);
    if (record && !isRecordOf(record, application)) return {};

    const { host, grants } = config;
    const observed = { application, record, host, grants, firstStart: await firstStart() };
    const { ledger, notices, wakeAt } = await planWithProof(observed, signal);
    const changes = metadataFor(ledger, record, application);
    if (changes === undefined) return { wakeAt };
    if (mayBeStale && record) {
      await cluster.refresh(Application, ref);
      return observe(key, false, signal);
    }

    const { label } = scope.replaces;
    const instance = application.metadata.labels?.[label];
    // Reports that are still to go out must not hold up the Application's deletion.
    const owner = { ...controllerReference(application), blockOwnerDeletion: false };
    const metadata = {
      ...changes,
      ...(instance && { labels: { [label]: instance } }),
      ...((record && controllerOf(record))?.blockOwnerDeletion !== false && { ownerReferences: [owner] }),
    };
    if (record) await cluster.patch(ApplicationHealth, record, { metadata }, { signal });
    else await cluster.create(ApplicationHealth, { metadata: { ...ref, ...metadata } }, { signal });
    for (const notice of notices) events.record(application, notice);
    return { wakeAt, wrote: true };
  }

  return {
    kind: Application,
    dependsOn: [Application, ApplicationHealth],
    worksWithoutBus: false,
    concurrency: 4,
    watch(wake) {
      cluster.onChange(ApplicationHealth, ({ object }) => wake(keyOf(object.metadata)));
      scope.onChange(() => cluster.peek(Application).forEach(({ metadata }) => wake(keyOf(metadata))));
    },
    reconcile: (key, { justGained, signal }) => observe(key, justGained, signal),
  };
}
