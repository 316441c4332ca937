import { patch, remove } from "@slipway/cluster/writes";
import {
  AnalysisRun,
  type ExperimentStatus,
  isCompleted,
  isDeleting,
  ReplicaSet,
  SCALE_DOWN_DEADLINE_ANNOTATION,
  Service,
  timestamp,
} from "@slipway/resources";
import { isActive } from "./analyses.ts";
import { childFor, hashOf, templateNameOf } from "./children.ts";
import { normal, scaled } from "./events.ts";
import { combine, type Effect, type Observed, type Plan } from "./model.ts";
import { scaleDownDelaySeconds } from "./timing.ts";

/** Removes what `status` does not use: everything once the Experiment has ended, and until then what has left the spec. */
export function tearDown(status: ExperimentStatus, observed: Observed, now: number): Plan {
  const { experiment, sets, services, runs } = observed;
  const { templateStatuses = [], analysisRuns = [] } = isCompleted(status.phase) ? {} : status;

  const unusedRuns = runs.filter(
    ({ metadata }) =>
      experiment.spec.terminate || !analysisRuns.some(({ analysisRun }) => analysisRun === metadata.name),
  );
  const unusedSets = sets.filter(
    (set) => !isDeleting(set) && !templateStatuses.some(({ name }) => childFor(name, sets) === set),
  );
  const unusedServices = services.filter(
    (service) =>
      !isDeleting(service) &&
      !templateStatuses.some(({ serviceName }) => serviceName === service.metadata.name),
  );
  const drained = unusedServices.filter(
    (service) => !unusedSets.some((set) => hasPods(set) && templateNameOf(set) === templateNameOf(service)),
  );

  return combine([
    { effects: unusedRuns.filter(isActive).map((run) => terminate(run, status)) },
    ...unusedSets.map((set) => scaleDown(set, observed, now)),
    { effects: drained.map((service) => ({ write: remove(Service, service) })) },
  ]);
}

function terminate(run: AnalysisRun, { analysisRuns = [] }: ExperimentStatus): Effect {
  const { name } = run.metadata;
  const analysis =
    analysisRuns.find(({ analysisRun }) => analysisRun === name)?.name ?? "an earlier analysis";
  return {
    write: patch(AnalysisRun, run, { spec: { terminate: true } }),
    events: [normal("AnalysisRunTerminating", `Terminating ${analysis} (${name})`)],
    irreversible: true,
  };
}

function scaleDown(set: ReplicaSet, { experiment, routedHashes }: Observed, now: number): Plan {
  // The delay is there for requests in flight, so it starts when no more are sent.
  if (set.spec.replicas === 0 || routedHashes.includes(hashOf(set) ?? "")) return { effects: [] };

  const stored = Date.parse(set.metadata.annotations?.[SCALE_DOWN_DEADLINE_ANNOTATION] ?? "");
  const delaySeconds = scaleDownDelaySeconds(experiment.spec);
  if (delaySeconds <= 0 || now >= stored) {
    const write = patch(ReplicaSet, set, { ...withDeadline(null), spec: { replicas: 0 } });
    return { effects: [{ write, events: [scaled(set, 0)] }] };
  }
  if (!Number.isNaN(stored)) return { effects: [], wakeAt: stored };

  const deadline = (Math.ceil(now / 1000) + delaySeconds) * 1000;
  return {
    effects: [{ write: patch(ReplicaSet, set, withDeadline(timestamp(deadline))) }],
    wakeAt: deadline,
  };
}

function withDeadline(deadline: string | null): { readonly metadata: object } {
  return { metadata: { annotations: { [SCALE_DOWN_DEADLINE_ANNOTATION]: deadline } } };
}

function hasPods({ spec, status }: ReplicaSet): boolean {
  return spec.replicas > 0 || (status?.replicas ?? 0) > 0;
}
