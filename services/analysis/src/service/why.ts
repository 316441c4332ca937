import { explainer, type Explainer, handledByAnother } from "@slipway/api/explain";
import { type AnalysisRun, type Experiment, isCompleted, type Kind } from "@slipway/resources";
import type { AnalysisContext } from "./context.ts";

/** Explains a run or an Experiment, unless it is unfinished and another controller's to finish. */
export function explainerInScope<T extends AnalysisRun | Experiment>(
  kind: Kind<T>,
  { scope }: AnalysisContext,
  explain: Explainer<T>["explain"],
): Explainer<T> {
  return explainer(kind, (object) => {
    const { handled, reason } = scope.decisionFor(object);
    return handled || isCompleted(object.status?.phase) ? explain(object) : handledByAnother(reason);
  });
}
