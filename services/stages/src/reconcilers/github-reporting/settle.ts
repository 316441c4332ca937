import { isDeepStrictEqual } from "node:util";
import type { Event } from "@slipway/kube";
import type { Application } from "@slipway/resources";
import { deploymentAt } from "./addresses.ts";
import type { Host } from "./config.ts";
import type { Ledger, Report } from "./ledger.ts";
import { failed, neverFound, notFound } from "./notices.ts";
import { lastOperationAt } from "./sync.ts";

const NOT_FOUND_RETRY_MS = 30_000;
const NOT_FOUND_PATIENCE_MS = 10 * 60_000;
const GIVE_UP_MS = 24 * 3_600_000;

export type Outcome =
  | { readonly kind: "done" | "refused" | "notFound" }
  | { readonly kind: "unavailable"; readonly cause: string; readonly waitMs: number };

export interface Attempt {
  readonly report: Report;
  readonly outcome: Outcome;
  readonly application: Application | undefined;
  readonly host: Host;
}

export interface Settlement {
  readonly ledger: Ledger;
  readonly notice?: Event;
  /** Set if the report is still in the outbox. */
  readonly retryAt?: number;
}

/** What an attempt to deliver a report makes of the ledger. */
export function settle(
  ledger: Ledger,
  { report, outcome, application, host }: Attempt,
  now: number,
): Settlement {
  const without = (isDone: (each: Report) => boolean, from = ledger): Ledger => ({
    ...from,
    outbox: from.outbox.filter((each) => !isDone(each)),
  });
  const isIt = ({ id }: Report): boolean => id === report.id;

  if (outcome.kind === "unavailable") {
    return now - report.queuedAt < GIVE_UP_MS
      ? {
          ledger,
          notice: failed(report, `${outcome.cause}; it will be retried`),
          retryAt: now + outcome.waitMs,
        }
      : {
          ledger: without(isIt),
          notice: failed(report, `${outcome.cause}; it is a day old, and is dropped`),
        };
  }
  if (report.kind === "comment") return { ledger: without(isIt) };

  const isCurrent = isDeepStrictEqual(report.deployment, deploymentAt(ledger.deployment.url ?? "", host));
  const deployment = { ...ledger.deployment, notFound: outcome.kind === "notFound" || undefined };
  const noted = isCurrent ? { ...ledger, deployment } : ledger;
  if (outcome.kind !== "notFound") return { ledger: without(isIt, noted) };

  if (isCurrent && now - lastOperationAt(application) < NOT_FOUND_PATIENCE_MS)
    return { ledger: noted, notice: notFound(report), retryAt: now + NOT_FOUND_RETRY_MS };
  const isForIt = (each: Report): boolean =>
    each.kind === "status" && isDeepStrictEqual(each.deployment, report.deployment);
  return { ledger: without(isForIt, noted), ...(isCurrent && { notice: neverFound(report) }) };
}
