import type * as api from "@slipway/api/analysis";
import { controlledBy, type Reader } from "@slipway/cluster";
import { AnalysisRun, byAge, type Experiment, Pod, ReplicaSet } from "@slipway/resources";
import { runsNamedBy, setsOf } from "../../experiments/observe.ts";
import { podsOf } from "../sets/queries.ts";
import { setView } from "./view/index.ts";
import { experimentView } from "./view/runs.ts";

export type ExperimentView = api.Experiment & { readonly replicaSets: readonly api.Revision[] };

export async function describeExperiment(experiment: Experiment, reader: Reader): Promise<ExperimentView> {
  const [sets, runs] = await Promise.all([
    reader.list(ReplicaSet, setsOf(experiment)),
    reader.list(AnalysisRun, { ...controlledBy(experiment), likely: { names: runsNamedBy(experiment) } }),
  ]);
  const pods = await reader.list(Pod, podsOf(sets));
  return {
    ...experimentView(experiment, runs),
    replicaSets: sets.toSorted(byAge).map((set) => setView(set, pods)),
  };
}
