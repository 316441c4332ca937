import { causeSuffix, type Explanation, siblingSubject } from "@slipway/api/explain";
import type { Reader } from "@slipway/cluster";
import { type Experiment, isCompleted, Pod, ReplicaSet } from "@slipway/resources";
import { shortageIn } from "../progress/why.ts";
import { podsOf } from "../rollouts/sets/queries.ts";
import { setAsideAmong, setsOf, templatesOf } from "./observe.ts";

export async function explainExperiment(experiment: Experiment, reader: Reader): Promise<Explanation> {
  const { phase = "Pending", message, analysisRuns = [] } = experiment.status ?? {};
  const next = analysisRuns.flatMap(({ analysisRun }) =>
    analysisRun ? siblingSubject(experiment, "AnalysisRun", analysisRun) : [],
  );
  if (phase === "Successful") return { state: "Settled", message: "has passed" };
  if (isCompleted(phase))
    return {
      state: phase === "Inconclusive" ? "Waiting" : "Stuck",
      message: `ended ${phase}${causeSuffix(message)}`,
      next,
    };
  const setAside = setAsideAmong(await templatesOf(experiment, reader), []);
  if (setAside !== undefined) return { state: "Stuck", message: `cannot go on: ${setAside}` };
  const sets = await reader.list(ReplicaSet, setsOf(experiment));
  const part = shortageIn(sets, await reader.list(Pod, podsOf(sets)), Date.now());
  return { state: "Moving", message: `is ${phase.toLowerCase()}`, ...(part ? { part } : { next }) };
}
