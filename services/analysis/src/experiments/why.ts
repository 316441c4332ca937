import { controlledBy, type Reader } from "@slipway/cluster";
import { type Experiment, isCompleted, Pod, ReplicaSet } from "@slipway/resources";
import { because, beside, type Explanation } from "@slipway/service";
import { shortageIn } from "../progress/why.ts";

export async function explainExperiment(experiment: Experiment, reader: Reader): Promise<Explanation> {
  const { phase = "Pending", message, analysisRuns = [] } = experiment.status ?? {};
  const next = analysisRuns.flatMap(({ analysisRun }) =>
    analysisRun ? beside(experiment, "AnalysisRun", analysisRun) : [],
  );
  if (phase === "Successful") return { state: "Settled", message: "has passed" };
  if (isCompleted(phase))
    return {
      state: phase === "Inconclusive" ? "Waiting" : "Stuck",
      message: `ended ${phase}${because(message)}`,
      next,
    };
  const sets = await reader.list(ReplicaSet, controlledBy(experiment));
  const part = shortageIn(sets, await reader.list(Pod, controlledBy(...sets)), Date.now());
  return { state: "Moving", message: `is ${phase.toLowerCase()}`, ...(part ? { part } : { next }) };
}
