import { ApplicationHealth, refOf } from "@slipway/resources";
import type { Outcome, Pass } from "@slipway/runtime";
import { requestRefresh } from "../../../clients/argo-cd/refresh.ts";
import { resourcesWithHealth } from "../../../clients/argo-cd/resource-health.ts";
import { rolloutIssues } from "../../../clients/argo-cd/rollouts.ts";
import type { ReportingContext } from "../context.ts";
import type { Observed } from "./observe.ts";
import type { QueueEffect } from "./plan.ts";

export async function apply(
  { cluster, client, firstStart }: ReportingContext,
  effect: QueueEffect,
  { application, record }: Observed,
  { key, signal }: Pass,
): Promise<Outcome<Observed> | void> {
  switch (effect.kind) {
    case "loadFirstStart":
      return { reply: { firstStart: await firstStart.load() } };
    case "checkRollouts":
      return { reply: { areRolloutsHealthy: (await rolloutIssues(application, client)).length === 0 } };
    case "readResources":
      return { reply: { resources: await resourcesWithHealth(application, client) } };
    case "requestRefresh":
      await requestRefresh(application, cluster, signal);
      return;
    case "store": {
      const { metadata } = effect;
      if (record) await cluster.patch(ApplicationHealth, record, { metadata }, { signal });
      else await cluster.create(ApplicationHealth, { metadata: { ...refOf(key), ...metadata } }, { signal });
    }
  }
}
