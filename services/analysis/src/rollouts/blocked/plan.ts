// The plan for a Rollout that an error blocks. Nothing advances, but its sets follow `replicas` and it can be aborted.
import type { RolloutStatus } from "@slipway/resources";
import { errorOfRuns, reconcileAnalysis } from "../analysis/lifecycle.ts";
import { errorOfExperiment, reconcileExperiment } from "../canary/experiment.ts";
import { earliest, hasFailed, type Observed, type Plan, type RouteReport, routeTo } from "../observed.ts";
import { ownSetsIn } from "../sets/ownership.ts";
import { type Revision, revisionOf } from "../sets/revision.ts";
import { nextDeadline, type Resize, safeResizes } from "../sets/sizing.ts";
import { findStable, lostStable } from "../sets/stable.ts";
import { sizeWrites } from "../sets/writes.ts";
import { replicasOf } from "../spec.ts";
import { countsOf, summarize } from "../status/summarize.ts";
import { strategyFor } from "../strategy.ts";
import { aborting, isAborted, isPromoted, type Update, withStatus } from "../update.ts";
import { withWorkload } from "../workload.ts";
import { type BlockingError, reportError } from "./error.ts";
import { possibleRoute } from "./route.ts";
import { withFallbackSpec } from "./fallback-spec.ts";

type UpdateState = Pick<Update, "latest" | "stable" | "others" | "status">;

/**
 * `state` is the blocked update. By default it is the one in the stored status, even if the template has changed since.
 */
export function planBlocked(
  observed: Observed,
  error: BlockingError,
  now: number,
  state: UpdateState | undefined = storedUpdate(observed),
): Plan {
  if (state === undefined) return reportError(error, observed, observed.rollout.status ?? {}, now);

  const { latest, stable, others, status } = state;
  const rollout = withFallbackSpec(withWorkload(observed.rollout, observed.workload), status, state);
  const replicas = replicasOf(rollout);
  const mayAdvance = observed.fresh;
  const update: Update = { rollout, now, replicas, latest, stable, others, status, mayAdvance, events: [] };

  if (!isPromoted(update)) {
    // If the stable set is gone, the update's own set takes its place, and an abort has nothing to go back to.
    const isAlone = stable.hash === status.currentPodHash;
    if (isAlone && isAborted(update)) return reportError(error, observed, status, now);
    if (isAborted(update)) return abort(aborting({ ...update, mayAdvance: false }), observed, error);
    const cause = errorOfExperiment(update, observed.experiments) ?? errorOfRuns(update, observed.runs);
    // As in any update, an abort is stored before anything is done about it.
    if (cause !== undefined && !isAlone) return summary(aborting(update, cause), observed, error);
  }

  // An abort request is dropped when no update is under way.
  const paused = {
    ...withStatus(update, { abort: false }),
    rollout: { ...rollout, spec: { ...rollout.spec, paused: true } },
  };
  const resizes = resizesOf(paused, observed, undefined).filter(
    // No route is applied here, so a superseded set may still get requests and must not shrink.
    ({ revision, size }) =>
      size >= revision.size ||
      !others.includes(revision) ||
      revision.hash === status.blueGreen?.activeSelector,
  );
  // The counts are kept up to date, because an autoscaler reads them.
  const counted: RolloutStatus = { ...status, ...countsOf(update) };
  return resizing(update, resizes, reportError(error, observed, counted, now));
}

function storedUpdate(observed: Observed): UpdateState | undefined {
  const { rollout, pods, strayPods } = observed;
  const status = rollout.status ?? {};
  const revisions = ownSetsIn(observed).map((set) => revisionOf(set, pods));
  const current = revisions.find(({ hash }) => hash !== "" && hash === status.currentPodHash);
  const besides = (...these: (Revision | undefined)[]): Revision[] =>
    revisions.filter((revision) => !these.includes(revision));
  const stable =
    findStable(rollout, current, besides(current), observed) ??
    (current && (lostStable(rollout, current, strayPods) ?? current));
  if (stable === undefined) return undefined;
  const latest = current ?? stable;
  return { latest, stable, others: besides(latest, stable), status };
}

function abort(update: Update, observed: Observed, error: BlockingError): Plan {
  const strategy = strategyFor(update.rollout, observed);
  const wanted = possibleRoute(strategy.wantedRoute(update), update, observed);
  const isEmpty = wanted?.services.length === 0 && wanted.weights === undefined;
  if (wanted !== undefined && !isEmpty && observed.route === undefined) return { effects: [routeTo(wanted)] };

  const answer = isEmpty ? { services: [] } : observed.route;
  const report = wanted === undefined || hasFailed(answer) ? undefined : answer;
  const routed = report === undefined ? update : strategy.recordRoute(update, wanted, report);
  const experiment = reconcileExperiment(routed, observed.experiments, []);
  const analysis = reconcileAnalysis(experiment.update, {
    owned: observed.runs,
    behind: [],
    occupants: [],
    templates: observed.templates,
    targetsVerified: false,
  });
  const cancellations = [...experiment.effects, ...analysis.effects];
  const reported = summary(analysis.update, observed, error);
  return resizing(update, safeResizes(analysis.update, resizesOf(analysis.update, observed, report)), {
    ...reported,
    effects: [...cancellations, ...reported.effects],
    irreversible: cancellations.length > 0,
  });
}

function resizesOf(update: Update, observed: Observed, report: RouteReport | undefined): Resize[] {
  const { latest, status, replicas } = update;
  // If the update's set has been deleted, the stable one is all that is left.
  if (latest.hash !== status.currentPodHash) return [{ revision: latest, size: replicas }];
  return strategyFor(update.rollout, observed).resizes(update, report);
}

function summary(aborted: Update, observed: Observed, error: BlockingError): Plan {
  const { status, events, wakeAt } = summarize(aborted, observed.workload, []);
  const reported = reportError(error, observed, status, aborted.now, events);
  return { ...reported, wakeAt: earliest(reported.wakeAt, wakeAt) };
}

function resizing(update: Update, resizes: readonly Resize[], rest: Plan): Plan {
  const possible = resizes.filter(({ revision }) => !revision.isLost);
  return {
    ...rest,
    effects: [...sizeWrites(update, possible), ...rest.effects],
    wakeAt: earliest(rest.wakeAt, nextDeadline(possible, update.now)),
  };
}
