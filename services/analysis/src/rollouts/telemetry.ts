import type { Event } from "@slipway/kube";
import { keyOf, type KubeObject, refOf, Rollout, type UpdateDuration } from "@slipway/resources";
import type { PassReport } from "@slipway/runtime";
import type { Host, Labels } from "@slipway/service";
import { Counter, Histogram, type Registry } from "prom-client";
import { byPhase, ObjectSeries, type TelemetryContext } from "../service/telemetry.ts";
import { blueGreenOf, canaryOf, replicasOf } from "./spec.ts";
import { conditionOf } from "./status/conditions.ts";

interface RolloutTelemetry {
  /** Counts each Event, and passes it on. */
  readonly recorder: Host["events"];
  readonly recordPass: (report: PassReport<{ readonly rollout: Rollout }>) => void;
  readonly forget: (key: string) => void;
}

/** An update that has ended, with its times in seconds. */
interface FinishedUpdate {
  readonly status: string;
  readonly total: number;
  readonly paused: number;
}

const PHASE_OF_REASON: Labels = {
  NewReplicaSetAvailable: "Completed",
  RolloutPaused: "Paused",
  ProgressDeadlineExceeded: "Timeout",
  ReplicaSetCreateError: "Error",
  RolloutAborted: "Abort",
};
const PHASES = ["Progressing", "InvalidSpec", ...Object.values(PHASE_OF_REASON)];

const ROUTERS: Labels = {
  alb: "ALB",
  ambassador: "Ambassador",
  apisix: "Apisix",
  appMesh: "AppMesh",
  istio: "Istio",
  nginx: "Nginx",
  smi: "SMI",
  traefik: "Traefik",
};

const UPDATE_BUCKETS = [30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 14_400, 28_800];
const PROGRESSION_BUCKETS = [30, 60, 120, 300, 600, 900, 1800, 3600];

export function rolloutTelemetry(context: TelemetryContext, recorder: Host["events"]): RolloutTelemetry {
  const series = new ObjectSeries(context, Rollout, "rollout");
  addGauges(series);
  const recordFinished = durationHistograms(context.metrics);
  const counts = new EventCounts(context.metrics);

  function forget(key: string): void {
    series.forget(key);
    counts.forget(key);
  }

  return {
    forget,
    recorder: {
      record(object: KubeObject, event: Event): void {
        counts.add(keyOf(object.metadata), event);
        recorder.record(object, event);
      },
    },

    // Every replica sees an update end, but only the one whose pass ended it may count it.
    recordPass(report) {
      const [before, after] = [report.observed?.rollout, series.find(report.key)];
      if (after === undefined) return forget(report.key);
      series.recordPass(report);
      if (before?.metadata.uid !== after.metadata.uid) return;
      // While the bus is stale, a pass reads the API server, and can be ahead of the cache.
      if (BigInt(before.metadata.resourceVersion) > BigInt(after.metadata.resourceVersion)) return;
      finishedBetween(before, after).forEach(recordFinished);
    },
  };
}

function addGauges(series: ObjectSeries<Rollout>): void {
  series.gauge("info", "1 for each Rollout.", (rollout) => [
    {
      labels: {
        strategy: strategyLabel(rollout),
        traffic_router: routerLabel(rollout),
        phase: phaseLabel(rollout),
      },
      value: 1,
    },
  ]);
  series.gauge("phase", "1 for the phase that a Rollout is in, 0 for the others.", (rollout) =>
    byPhase(PHASES, phaseLabel(rollout), { strategy: strategyLabel(rollout) }),
  );

  const replicas: Record<string, (rollout: Rollout) => number> = {
    desired: replicasOf,
    updated: ({ status }) => status?.updatedReplicas ?? 0,
    available: ({ status }) => status?.availableReplicas ?? 0,
    unavailable: ({ status }) => (status?.replicas ?? 0) - (status?.availableReplicas ?? 0),
  };
  for (const [which, countOf] of Object.entries(replicas))
    series.gauge(`info_replicas_${which}`, `A Rollout's ${which} replicas.`, (rollout) => [
      { value: countOf(rollout) },
    ]);
}

/** Not `status.phase`: this label is older, and follows the conditions. */
function phaseLabel({ status = {} }: Rollout): string {
  if (conditionOf(status, "InvalidSpec")) return "InvalidSpec";
  return PHASE_OF_REASON[conditionOf(status, "Progressing")?.reason ?? ""] ?? "Progressing";
}

function strategyLabel(rollout: Rollout): string {
  if (blueGreenOf(rollout)) return "blueGreen";
  return canaryOf(rollout) ? "canary" : "none";
}

function routerLabel(rollout: Rollout): string {
  const routing = canaryOf(rollout)?.trafficRouting ?? {};
  return Object.entries(ROUTERS).findLast(([field]) => field in routing)?.[1] ?? "";
}

function durationHistograms(metrics: Registry): (finished: FinishedUpdate) => void {
  const histogram = (name: string, help: string, buckets: number[]): Histogram =>
    new Histogram({ name, help, buckets, labelNames: ["status"], registers: [metrics] });
  const whole = histogram("rollout_duration_seconds", "How long an update took.", UPDATE_BUCKETS);
  const waiting = histogram(
    "rollout_manual_pause_duration_seconds",
    "How long an update waited for people.",
    UPDATE_BUCKETS,
  );
  const moving = histogram(
    "rollout_progression_duration_seconds",
    "How long an update took, less its wait for people.",
    PROGRESSION_BUCKETS,
  );
  return ({ status, total, paused }) => {
    whole.observe({ status }, total);
    waiting.observe({ status }, paused);
    moving.observe({ status }, Math.max(total - paused, 0));
  };
}

/** A new update overwrites the record of an unfinished one, so being superseded shows only in the difference. */
function finishedBetween({ status: before }: Rollout, { status: after }: Rollout): FinishedUpdate[] {
  const [earlier, later] = [before?.duration, after?.duration];
  if (later === undefined) return [];
  // Two updates can start in one second. A rollback is no new update, and keeps the time.
  const isOvertaken =
    before?.currentPodHash !== after?.currentPodHash && !later.completionStatus?.endsWith("RolledBack");
  const isSameUpdate = earlier?.rolloutStartedAt === later.rolloutStartedAt && !isOvertaken;
  const wasOpen = earlier !== undefined && earlier.finishedAt === undefined;

  const superseded = { ...earlier, completionStatus: "Superseded", finishedAt: later.rolloutStartedAt };
  return [
    ...(wasOpen && !isSameUpdate ? [superseded] : []),
    ...(wasOpen || !isSameUpdate ? [later] : []),
  ].flatMap(finishedOf);
}

function finishedOf(duration: UpdateDuration): FinishedUpdate[] {
  const { rolloutStartedAt, finishedAt, completionStatus: status, manualPauseStartedAt } = duration;
  if (!rolloutStartedAt || !finishedAt || !status) return [];
  const secondsSince = (time: string): number =>
    Math.max(Date.parse(finishedAt) - Date.parse(time), 0) / 1000;
  const paused =
    (duration.totalManualPauseDurationSeconds ?? 0) + secondsSince(manualPauseStartedAt ?? finishedAt);
  return [{ status, total: secondsSince(rolloutStartedAt), paused }];
}

class EventCounts {
  readonly #counter: Counter;
  /** A series can be removed only by all of its labels. These are each Rollout's, by type and reason. */
  readonly #series = new Map<string, Map<string, Labels>>();

  constructor(metrics: Registry) {
    this.#counter = new Counter({
      name: "rollout_events_total",
      help: "Events recorded about a Rollout.",
      labelNames: ["namespace", "name", "type", "reason"],
      registers: [metrics],
    });
  }

  add(key: string, { type, reason }: Event): void {
    const labels = { ...refOf(key), type, reason };
    const known = this.#series.get(key) ?? new Map<string, Labels>();
    this.#series.set(key, known.set(`${type}/${reason}`, labels));
    this.#counter.inc(labels);
  }

  forget(key: string): void {
    for (const labels of this.#series.get(key)?.values() ?? []) this.#counter.remove(labels);
    this.#series.delete(key);
  }
}
