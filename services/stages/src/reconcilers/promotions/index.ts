import { join } from "node:path";
import { FairQueue, messageOf } from "@slipway/async";
import { Application, Freight, keyOf, Namespace, Promotion, Stage } from "@slipway/resources";
import type { Reconciler } from "@slipway/runtime";
import { CloneCache } from "../../clients/git/clone-cache.ts";
import type { StagesContext } from "../../context.ts";
import { apply } from "./apply.ts";
import { DiskQuota } from "./disk-quota.ts";
import { confirmationOf, observe, type Observed } from "./observe.ts";
import { isFinished } from "./phase.ts";
import { type Action, plan } from "./plan.ts";
import { type Session, stageKeyOf } from "./session.ts";
import { watch } from "./wake.ts";
import { WorkDirs } from "./work-dirs.ts";

const SWEEP_EVERY_MS = 3_600_000;
/** How many Promotions may run steps at once on this replica, and how many of them may be one Project's. */
const PLACES = { concurrency: 64, perTenant: 4 };

export function promotionReconciler(context: StagesContext): Reconciler<Observed, Action> {
  const sessions = new Map<string, Session>();
  const { workDir, maxRepositoryMib } = context.settings;
  const workDirs = new WorkDirs(workDir);
  void sweep(workDirs, context);
  setInterval(() => void sweep(workDirs, context), SWEEP_EVERY_MS).unref();
  const clones = new CloneCache(join(workDir, "clones"), maxRepositoryMib);
  context.cluster.onChange(Namespace, ({ object, after }) => {
    if (after === undefined) void clones.drop(object.metadata.name);
  });
  const quota = new DiskQuota(
    PLACES.perTenant * maxRepositoryMib,
    (project) => [...sessions.values()].filter((each) => each.project === project).map(({ usage }) => usage),
    clones,
  );
  const ports = { sessions, workDirs, clones, quota, places: new FairQueue(PLACES), context };
  // A running Promotion's files are on this replica, so another one would have to start it over.
  context.ownership.keep(() =>
    [...sessions.values()].filter(({ term }) => !term.aborted).map(({ stageKey }) => stageKey),
  );
  context.cluster.onChange(Promotion, ({ object, after }) => {
    const key = keyOf(object.metadata);
    const session = sessions.get(key);
    // It has ended on another replica. Its files are left to the next sweep.
    if (session && !context.ownership.owns(session.stageKey) && (!after || isFinished(after)))
      sessions.delete(key);
  });
  return {
    kind: Promotion,
    dependsOn: [Promotion, Stage, Freight, Application],
    // An abort must work while the bus is down.
    whileStale: "poll",
    // A pass lasts as long as its steps, so a limit here would hold up aborts. Only the steps wait for a place.
    concurrency: Infinity,
    shareOf: stageKeyOf,
    watch: (wake) => watch(context, sessions, wake),
    observe: (pass) => observe(pass, sessions, context),
    plan,
    apply: (action, _observed, pass) => apply(action, pass, ports),
    confirmationOf,
    // The session stays, since this replica may get the Promotion back and go on from where it was.
    forget(key) {
      const session = sessions.get(key);
      if (session) session.dueAt = 0;
    },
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
