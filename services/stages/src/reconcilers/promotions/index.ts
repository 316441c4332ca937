import { messageOf } from "@slipway/async";
import { Application, Freight, Promotion, Stage } from "@slipway/resources";
import type { Reconciler } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { apply } from "./apply.ts";
import { confirmationOf, observe, type Observed } from "./observe.ts";
import { isFinished } from "./phase.ts";
import { type Action, plan } from "./plan.ts";
import { type Session, stageKeyOf } from "./session.ts";
import { watch } from "./wake.ts";
import { WorkDirs } from "./work-dirs.ts";

const SWEEP_EVERY_MS = 3_600_000;

export function promotionReconciler(context: StagesContext): Reconciler<Observed, Action> {
  const sessions = new Map<string, Session>();
  const workDirs = new WorkDirs(context.settings.workDir);
  void sweep(workDirs, context);
  setInterval(() => void sweep(workDirs, context), SWEEP_EVERY_MS).unref();
  // A running Promotion's files are on this replica, so another one would have to start it over.
  context.ownership.keep(() => [...sessions.values()].map(({ stageKey }) => stageKey));
  return {
    kind: Promotion,
    dependsOn: [Promotion, Stage, Freight, Application],
    // An abort must work while the bus is down.
    whileStale: "poll",
    // A pass lasts as long as its steps, so a limit would let slow Promotions starve the rest. A Stage runs one at a time.
    concurrency: Infinity,
    shareOf: stageKeyOf,
    watch: (wake) => watch(context, sessions, wake),
    observe: (pass) => observe(pass, sessions, context),
    plan,
    apply: (action, _observed, pass) => apply(action, pass, { sessions, workDirs, context }),
    confirmationOf,
    // The files are left to the next sweep, since this replica may get the Promotion back and use them.
    forget: (key) => sessions.delete(key),
  };
}

/** Removes the directories of Promotions that ended, or were deleted, while this process was not their owner. */
async function sweep(workDirs: WorkDirs, { client, log }: StagesContext): Promise<void> {
  try {
    const uids = await workDirs.list();
    if (uids.length === 0) return;
    const running = (await client.list(Promotion)).filter((promotion) => !isFinished(promotion));
    const kept = new Set(running.map(({ metadata }) => metadata.uid));
    for (const uid of uids) if (!kept.has(uid)) await workDirs.remove(uid);
  } catch (error) {
    log.warn({ cause: messageOf(error) }, "cannot remove the files of earlier Promotions");
  }
}
