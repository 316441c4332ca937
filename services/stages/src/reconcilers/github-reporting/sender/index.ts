import { Application, ApplicationHealth } from "@slipway/resources";
import type { Reconciler } from "@slipway/runtime";
import type { ReportingContext } from "../context.ts";
import { apply } from "./apply.ts";
import { Connection } from "./connection.ts";
import { observe, type Observed, type Retries } from "./observe.ts";
import { plan, type SenderEffect } from "./plan.ts";
import { watch } from "./wake.ts";

export const SENDER_KEY = "github";

/** Sends queued reports to GitHub, one request at a time. A report leaves its outbox only after it has arrived. */
export function reportSenderReconciler(context: ReportingContext): Reconciler<Observed, SenderEffect> {
  /** By key. A restart loses them, which costs one early attempt. */
  const retries = new Map<string, Retries>();
  const ports = { ...context, retries, connection: new Connection(context) };
  return {
    kind: ApplicationHealth,
    dependsOn: [Application, ApplicationHealth],
    whileStale: "hold",
    // GitHub asks for requests to be made serially, so one replica makes them all.
    concurrency: 1,
    shareOf: () => SENDER_KEY,
    watch: (wake) => watch(context, wake),
    observe: (pass) => observe(context, retries, pass),
    plan,
    apply: (effect, observed, pass) => apply(ports, effect, observed, pass),
    confirmationOf: () => ({ objects: [], kinds: [ApplicationHealth] }),
    forget: (key) => retries.delete(key),
  };
}
