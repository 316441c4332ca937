import { type ClusterView, evenIfSetAside, type Reader } from "@slipway/cluster";
import type { EventRecorder } from "@slipway/kube";
import type { Kind } from "@slipway/resources";
import type { Effect, Outcome, Pass, Plan, Reconciler, Subreconciler } from "./reconciler.ts";
import type { PassResult } from "./work-queue.ts";

export interface DriverPorts {
  readonly cluster: ClusterView;
  readonly events: Pick<EventRecorder, "record">;
}

export interface DriverRequest extends Omit<Pass, "isFresh"> {
  /** This replica has not written for the key yet, so the last owner's writes may be missing from the cache. */
  readonly justGained: boolean;
}

export interface DriverResult extends PassResult {
  readonly wrote: boolean;
}

/** How many plans one pass may make. */
export const MAX_ROUNDS = 32;

/** Runs one pass: observes, plans, confirms the plan live where that is needed, and applies it. */
export async function drive<Observed extends object, E extends Effect, Rejection>(
  reconciler: Reconciler<Observed, E, Rejection>,
  { justGained, ...request }: DriverRequest,
  { cluster, events }: DriverPorts,
): Promise<DriverResult> {
  const isFresh: Pass["isFresh"] = (other) =>
    other ? other.isFresh(other.kinds) : cluster.isFresh(reconciler.dependsOn);
  const pass: Pass = { ...request, isFresh };
  if (reconciler.whileStale === "hold" && !isFresh()) return { wrote: false };

  const recorder = reconciler.recorder ?? events;
  const rejections: Rejection[] = [];
  let readerOf: (view: ClusterView) => Reader = reconciler.whileStale === "live" ? live : cached;
  let observed: Observed | undefined;
  let wrote = false;

  function observe(): Promise<Observed | undefined> {
    return reconciler.observe({ ...pass, reader: readerOf(cluster), readerOf, rejections: [...rejections] });
  }

  async function confirm(current: Observed): Promise<void> {
    const confirmation = reconciler.confirmationOf?.(current);
    await Promise.all(
      confirmation?.objects.map(([kind, ref]) => evenIfSetAside(cluster.refresh(kind, ref))) ?? [],
    );
    readerOf = (view) => live(view, confirmation && (confirmation.kinds ?? []));
  }

  async function apply(
    { effects }: Plan<E>,
    current: Observed,
  ): Promise<Outcome<Observed, Rejection> | void> {
    for (const effect of effects) {
      const outcome = await reconciler.apply(effect, current, { ...pass, subpass });
      if (outcome !== undefined && "rejection" in outcome) return outcome;
      wrote ||= isWrite(effect);
      for (const { about = reconciler.subjectOf?.(current), ...event } of effect.events ?? [])
        if (about) recorder.record(about, event);
      if (outcome !== undefined) return outcome;
    }
  }

  async function subpass<Part extends object, F extends Effect>(
    part: Subreconciler<Part, F>,
  ): Promise<Part | undefined> {
    const { kind, dependsOn, whileStale, concurrency } = reconciler;
    let last: Part | undefined;
    const result = await drive<Part, F, unknown>(
      { kind, dependsOn, whileStale, concurrency, ...part, afterPass: (report) => (last = report.observed) },
      { justGained, ...request },
      { cluster, events },
    );
    wrote ||= result.wrote;
    return last;
  }

  async function runRounds(): Promise<PassResult> {
    observed = await observe();
    for (let round = 1; observed !== undefined; round++) {
      if (round > MAX_ROUNDS) throw new Error(`the plan did not settle in ${MAX_ROUNDS} rounds`);
      const plan = reconciler.plan(observed, Date.now());
      const needsConfirmation = plan.irreversible || (justGained && plan.effects.some(isWrite));
      if (needsConfirmation && readerOf === cached) {
        await confirm(observed);
        observed = await observe();
        continue;
      }

      const outcome = await apply(plan, observed);
      if (outcome === undefined) {
        if (plan.error) throw plan.error;
        return { wakeAt: plan.wakeAt };
      }
      if ("wakeAt" in outcome) return outcome;
      if ("reply" in outcome) {
        observed = { ...observed, ...outcome.reply };
      } else {
        rejections.push(outcome.rejection);
        observed = await observe();
      }
    }
    return {};
  }

  const startedAt = performance.now();
  const report = (failure?: { error: unknown }): void =>
    reconciler.afterPass?.({
      key: pass.key,
      observed,
      seconds: (performance.now() - startedAt) / 1000,
      ...failure,
    });
  const result = await runRounds().catch((error: unknown) => {
    report({ error });
    throw error;
  });
  report();
  return { ...result, wrote };
}

function isWrite({ writes = true }: Effect): boolean {
  return writes;
}

function cached(view: ClusterView): Reader {
  return view;
}

/** Reads these kinds, or all, from the API server. A single object also updates the cache. */
function live(view: ClusterView, kinds?: readonly Kind[]): Reader {
  const isLive = (kind: Kind): boolean => kinds?.includes(kind) ?? true;
  return {
    get: (kind, ref) => (isLive(kind) ? view.refresh(kind, ref) : view.get(kind, ref)),
    list: (kind, query) => (isLive(kind) ? view.live : view).list(kind, query),
  };
}
