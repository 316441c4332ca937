import type { Event } from "@slipway/kube";
import { ApplicationHealth, refOf } from "@slipway/resources";
import type { Outcome, Pass } from "@slipway/runtime";
import { retryApiCall } from "../../../clients/kubernetes/retry.ts";
import { healthyRevisionUpdated } from "../events.ts";
import { metadataFor, stateOf } from "../state.ts";
import type { Observed, Retries } from "./observe.ts";
import type { SenderEffect } from "./plan.ts";
import { type Delivery, post, type PostPorts } from "./post.ts";
import { type SendResult, stateAfter } from "./result.ts";

interface SenderPorts extends PostPorts {
  readonly retries: Map<string, Retries>;
}

export async function apply(
  ports: SenderPorts,
  effect: SenderEffect,
  observed: Observed,
  pass: Pass,
): Promise<Outcome<Observed> | void> {
  const { record, application, attempted } = observed;
  const { key, signal } = pass;
  switch (effect.kind) {
    case "store":
      await ports.cluster.patch(ApplicationHealth, record, { metadata: effect.metadata }, { signal });
      return;
    case "send": {
      const { report, attempt } = effect;
      const recordEvent = (event: Event): void => application && ports.events.record(application, event);
      const delivery = { ...pass, ref: refOf(key), report, attempt, application, recordEvent };
      const result = await post(ports, delivery);
      // The queue may have added reports during the post. Failing the pass for that would repeat the post.
      const at = await retryApiCall(() => storeResult(ports, delivery, result), signal);
      const retry = at === undefined ? undefined : { reportId: report.id, at, failures: attempt };
      const retries = { ...observed.retries, [report.kind]: retry };
      ports.retries.set(key, retries);
      return { reply: { retries, attempted: [...attempted, report.id] } };
    }
  }
}

/** Returns when to try again, if the report is still queued. */
async function storeResult(
  { cluster, config: { host } }: SenderPorts,
  { ref, report, application, recordEvent, signal }: Delivery,
  result: SendResult,
): Promise<number | undefined> {
  let record = await cluster.get(ApplicationHealth, ref);
  const before = stateOf(record);
  if (record === undefined || before === undefined) return undefined;

  const revision = report.kind === "comment" && result.kind === "done" && report.healthyRevision;
  if (revision && revision !== record.status?.lastHealthyRevision) {
    const status = { lastHealthyRevision: revision };
    record = await cluster.patch(ApplicationHealth, record, { status }, { subresource: "status", signal });
    recordEvent(healthyRevisionUpdated(report));
  }
  const { state, event, retryAt } = stateAfter(before, { report, result, application, host }, Date.now());
  const metadata = metadataFor(state, record, application);
  if (metadata) await cluster.patch(ApplicationHealth, record, { metadata }, { signal });
  if (event) recordEvent(event);
  return retryAt;
}
