import { causeSuffix, type Explanation, siblingSubject } from "@slipway/api/explain";
import { controlledBy, type Reader } from "@slipway/cluster";
import { type Experiment, isCompleted, Pod, ReplicaSet } from "@slipway/resources";
import { shortageIn } from "../progress/why.ts";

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
  const sets = await reader.list(ReplicaSet, controlledBy(experiment));
  const part = shortageIn(sets, await reader.list(Pod, controlledBy(...sets)), Date.now());
  return { state: "Moving", message: `is ${phase.toLowerCase()}`, ...(part ? { part } : { next }) };
}
