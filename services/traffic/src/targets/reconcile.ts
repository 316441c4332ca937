import { mergePatch } from "@slipway/kube";
import { TrafficTarget } from "@slipway/resources";
import type { ControllerPass, Reconciled } from "@slipway/runtime";
import { type AppRef, clustersOf, targetsOf } from "./app.ts";
import type { TargetsContext } from "./ports.ts";
import { foldWeights, releaseOf } from "./core/weights.ts";
import { execute, type Executed } from "./cluster/apply.ts";
import { observe, type Subject, type Unread } from "./cluster/observe.ts";
import { type Observed, planCluster } from "./cluster/plan.ts";
import { isMerelyGaining, noticesOf, type Outcome, statusOf, type Steered } from "./status.ts";

type Wanted = Pick<Observed, "weights" | "handled" | "unchangedSince">;
type Result = (Steered & Executed & { readonly wrote: boolean }) | Unread;

/** A Rollout in another cluster is not watched, so a change to its router shows only on a later pass. */
const RESYNC_MS = 60_000;
const RESUME_MS = 100;
/** A shift that is over by then costs one write of status, and not one for each pod that arrives. */
const QUIET_MS = 10_000;

/** One pass over an app. `sinceUnchanged` tells for how long its TrafficTargets have been these. */
export async function reconcileApp(
  app: AppRef,
  sinceUnchanged: (targets: readonly TrafficTarget[]) => number,
  context: TargetsContext,
  pass: ControllerPass,
): Promise<Reconciled> {
  const { home, scope } = context;
  const targets = await targetsOf(app, home);
  const unchangedSince = sinceUnchanged(targets);
  const ours = targets.filter((target) => scope.handles(target));
  if (ours.length === 0) return {};

  const fold = foldWeights(targets);
  if ("fault" in fold) {
    await report(ours, fold, context, pass);
    return {};
  }

  const wanted = {
    ...fold,
    unchangedSince,
    handled: new Set(ours.flatMap((target) => releaseOf(target) ?? [])),
  };
  let confirmation: Promise<boolean> | undefined;
  const isStillWanted = (): Promise<boolean> =>
    (confirmation ??= targetsOf(app, home.live).then((live) => specsOf(live) === specsOf(targets)));
  const clusters = new Map(
    await Promise.all(
      clustersOf(...ours).map(async (cluster) => {
        const subject = { app, cluster, releases: fold.weights.get(cluster) ?? new Map<string, number>() };
        return [cluster, await steer(subject, wanted, isStillWanted, context, pass)] as const;
      }),
    ),
  );
  const now = Date.now();
  const quietUntil = unchangedSince + QUIET_MS;
  const due = ours.filter((target) => now >= quietUntil || !isMerelyGaining(target, clusters));
  await report(due, { clusters }, context, pass);
  const next = nextAfter([...clusters.values()]);
  return due.length === ours.length
    ? next
    : { ...next, wakeAt: Math.min(next.wakeAt ?? Infinity, quietUntil) };
}

/** Changes with any edit that bears on the weights, and not with a write of status. */
export function specsOf(targets: readonly TrafficTarget[]): string {
  return JSON.stringify(
    targets.map(({ metadata: { uid, generation, labels } }) => [uid, generation, labels]),
  );
}

export async function report(
  targets: readonly TrafficTarget[],
  outcome: Outcome,
  { home, events }: TargetsContext,
  { signal }: ControllerPass,
): Promise<void> {
  const writes = targets.map(async (target) => {
    const status = statusOf(target, outcome, Date.now());
    const patch = mergePatch(target.status, status);
    if (patch === undefined) return;
    await home.patch(TrafficTarget, target, { status: patch }, { signal, subresource: "status" });
    for (const notice of noticesOf(target.status, status)) events.record(target, notice);
  });
  await Promise.allSettled(writes);
  await Promise.all(writes);
}

async function steer(
  subject: Subject,
  wanted: Wanted,
  isStillWanted: () => Promise<boolean>,
  { links }: TargetsContext,
  { signal, justGained }: ControllerPass,
): Promise<Result> {
  async function attempt(live: boolean): Promise<Result> {
    const sighting = await observe(subject, links, { signal, live });
    if ("problem" in sighting) return sighting;
    const { view, service } = sighting;
    const plan = planCluster({ ...wanted, ...sighting, cluster: subject.cluster }, Date.now());
    const wrote = [...plan.releases.values()].some(
      ({ enable, disable }) => enable.length + disable.length > 0,
    );
    if (wrote && justGained && !live) {
      if (await isStillWanted().catch(() => false)) return attempt(true);
      return { service, plan, wrote: false, failures: new Map(), isUnfinished: true };
    }
    return { service, plan, wrote, ...(await execute(plan, view, signal)) };
  }
  return attempt(false);
}

/** Throws for a failure, which the status already names, so that the key is retried with a back-off. */
function nextAfter(results: readonly Result[]): Reconciled {
  const [failure] = results.flatMap((result) =>
    "problem" in result ? (result.isWorthRetrying ? [result.problem] : []) : [...result.failures.values()],
  );
  if (failure !== undefined) throw new Error(failure);

  const now = Date.now();
  const steered = results.flatMap((result) => ("problem" in result ? [] : [result]));
  const times = steered.map(({ plan, isUnfinished }) =>
    isUnfinished ? now + RESUME_MS : (plan.wakeAt ?? Infinity),
  );
  return { wakeAt: Math.min(now + RESYNC_MS, ...times), wrote: steered.some(({ wrote }) => wrote) };
}
