import { durationError, tryParseDuration } from "@slipway/expr/duration";
import type { CanaryStrategy, ExperimentStep, IntOrString, Step } from "@slipway/resources";
import { countErrors } from "../../experiments/validation.ts";
import { maxWeightOf, pauseMs } from "../spec.ts";
import { invalid, missing, negatives, type ValidationErrors } from "./errors.ts";
import { featureErrors, routeStepErrors } from "./routing.ts";

export function* stepErrors(path: string, canary: CanaryStrategy): ValidationErrors {
  for (const [index, step] of (canary.steps ?? []).entries())
    yield* errorsOf(`${path}.steps[${index}]`, step, canary);
}

function* errorsOf(path: string, step: Step, canary: CanaryStrategy): ValidationErrors {
  const { setWeight, pause, setCanaryScale, experiment, plugin } = step;
  const most = maxWeightOf(canary);
  if (Object.keys(step).length !== 1) {
    yield invalid(
      path,
      Object.keys(step).join(", "),
      "Step must have one of the following set: experiment, setWeight, setCanaryScale, plugin or pause",
    );
  }
  if (setWeight !== undefined && (setWeight < 0 || setWeight > most))
    yield invalid(`${path}.setWeight`, setWeight, `SetWeight needs to be between 0 and ${most}`);
  if (pause?.duration !== undefined)
    yield* durationErrors(`${path}.pause.duration`, pause.duration, pauseMs(pause.duration));
  if (plugin)
    yield invalid(`${path}.plugin`, plugin.name, "Slipway does not host Argo Rollouts' Go step plugins");
  yield* routeStepErrors(path, step, canary);

  if (setCanaryScale) {
    const { weight, replicas } = setCanaryScale;
    if (!canary.trafficRouting)
      yield invalid(
        `${path}.setCanaryScale`,
        setCanaryScale,
        "SetCanaryScale requires TrafficRouting to be set",
      );
    yield* negatives(`${path}.setCanaryScale`, { weight, replicas });
  }
  if (experiment) yield* experimentErrors(`${path}.experiment`, experiment, canary);
}

function* experimentErrors(
  path: string,
  { templates, analyses = [], duration }: ExperimentStep,
  canary: CanaryStrategy,
): ValidationErrors {
  if (templates.length === 0) yield missing(`${path}.templates`);
  yield* countErrors(path, { templates, analyses });
  if (duration) yield* durationErrors(`${path}.duration`, duration, tryParseDuration(duration));
  for (const [index, { specRef, weight, replicas }] of templates.entries()) {
    const field = `${path}.templates[${index}]`;
    if (specRef !== "stable" && specRef !== "canary")
      yield invalid(`${field}.specRef`, specRef, "must be stable or canary");
    yield* negatives(field, { weight, replicas });
    if (weight !== undefined) yield* featureErrors(`${field}.weight`, "experiment weights", canary);
    if (weight !== undefined && !canary.trafficRouting) {
      yield invalid(
        `${field}.weight`,
        weight,
        "Experiment template weight cannot be set unless TrafficRouting is enabled",
      );
    }
  }
}

function* durationErrors(field: string, written: IntOrString, ms: number | undefined): ValidationErrors {
  const detail =
    ms === undefined ? durationError(String(written)) : ms < 0 && "Duration needs to be greater than 0";
  if (detail) yield invalid(field, written, detail);
}
