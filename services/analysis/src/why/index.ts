import type { ExplainServiceService } from "@slipway/api/why";
import { controlledBy } from "@slipway/cluster";
import { AnalysisRun, Experiment, isCompleted, keyOf, Pod, ReplicaSet, Rollout } from "@slipway/resources";
import {
  because,
  beside,
  explainer,
  explainService,
  type Explanation,
  type Handlers,
  leftToAnother,
} from "@slipway/service";
import { shortageIn } from "../progress/why.ts";
import { familyOf } from "../rollouts/api/queries.ts";
import type { Setbacks } from "../rollouts/setbacks.ts";
import { explainRollout } from "../rollouts/why.ts";
import { explainRun } from "../runs/why.ts";
import type { AnalysisContext } from "../service/context.ts";

export function whyService(
  context: AnalysisContext,
  slipwayNamespace: string,
  setbacks: Setbacks,
): Handlers<ExplainServiceService> {
  const { cluster, scope } = context;

  function unlessForeign(object: AnalysisRun | Experiment): Explanation | undefined {
    const { handled, reason } = scope.verdictOn(object);
    return handled || isCompleted(object.status?.phase) ? undefined : leftToAnother(reason);
  }

  async function explainExperiment(experiment: Experiment): Promise<Explanation> {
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
    const sets = await cluster.list(ReplicaSet, controlledBy(experiment));
    const part = shortageIn(sets, await cluster.list(Pod, controlledBy(...sets)), Date.now());
    return { state: "Moving", message: `is ${phase.toLowerCase()}`, ...(part ? { part } : { next }) };
  }

  return explainService(
    (kind, ref) => cluster.refresh(kind, ref),
    [
      explainer(Rollout, async (rollout) =>
        explainRollout(await familyOf(rollout, context), {
          slipwayNamespace,
          setback: setbacks.of(keyOf(rollout.metadata)),
          now: Date.now(),
        }),
      ),
      explainer(Experiment, (experiment) => unlessForeign(experiment) ?? explainExperiment(experiment)),
      explainer(AnalysisRun, (run) => unlessForeign(run) ?? explainRun(run)),
    ],
  );
}
