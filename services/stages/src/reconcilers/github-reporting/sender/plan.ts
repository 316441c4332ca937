import type { Effect, Plan } from "@slipway/runtime";
import { metadataFor, type Report, type StateMetadata } from "../state.ts";
import type { Observed, Retry } from "./observe.ts";

export interface Send extends Effect {
  readonly kind: "send";
  readonly report: Report;
  /** From 1. */
  readonly attempt: number;
}

export type SenderEffect = Send | (Effect & { readonly kind: "store"; readonly metadata: StateMetadata });

/** Sends at most one status and one comment. Storing the result wakes the key again, behind the other Applications. */
export function plan(
  { record, state, application, retries, attempted }: Observed,
  now: number,
): Plan<SenderEffect> {
  const { outbox } = state;
  if (outbox.length === 0) {
    const metadata = metadataFor(state, record, application);
    return { effects: metadata ? [{ kind: "store", metadata }] : [] };
  }

  // Statuses keep their order, and so do comments. A deployment that does not exist yet delays no comment.
  const oldest = outbox.filter((report) => report === outbox.find(({ kind }) => kind === report.kind));
  const retryOf = ({ kind, id }: Report): Retry | undefined =>
    retries[kind]?.reportId === id ? retries[kind] : undefined;
  const report = oldest.find((each) => !attempted.includes(each.id) && (retryOf(each)?.at ?? now) <= now);
  if (report) {
    const attempt = (retryOf(report)?.failures ?? 0) + 1;
    // A post has no precondition, and another replica may have sent what the cache still shows as queued.
    return { effects: [{ kind: "send", report, attempt }], irreversible: true };
  }

  const times = oldest.flatMap((each) => retryOf(each)?.at ?? []);
  return { effects: [], wakeAt: times.length > 0 ? Math.min(...times) : undefined };
}
