// Slipway's CRD refuses most of these. Kargo's leaves them to a webhook, which may not be there.
import { durationError } from "@slipway/expr/duration";
import type { FreightRequest, PromotionStep, Stage } from "@slipway/resources";
import type { Windows } from "./windows.ts";

export function validateStage({ metadata, spec }: Stage, windows: Windows | undefined): string[] {
  const { requestedFreight: requests, promotionTemplate, verification } = spec;
  return [
    ...each("spec.requestedFreight", requests, (request, index) =>
      requests.findIndex(({ origin }) => origin.name === request.origin.name) < index
        ? `the Warehouse "${request.origin.name}" is requested twice`
        : validateRequest(request, metadata.name),
    ),
    ...each("spec.promotionTemplate.spec.steps", promotionTemplate?.spec.steps ?? [], validateStep),
    ...(verification && !verification.analysisTemplates?.length
      ? ["spec.verification: name at least one of analysisTemplates"]
      : []),
    ...(windows?.error ? [windows.error] : []),
  ];
}

function validateRequest({ sources }: FreightRequest, stage: string): string | undefined {
  const { direct, stages = [], requiredSoakTime: soak, autoPromotionOptions } = sources;
  if (stages.includes(stage)) return "a Stage cannot be upstream of itself";
  const error = soak && durationError(soak);
  if (error) return `requiredSoakTime "${soak}" ${error}`;
  if (autoPromotionOptions?.selectionPolicy === "MatchUpstream" && (direct || stages.length !== 1))
    return "MatchUpstream needs exactly one upstream Stage, and no direct source";
  return undefined;
}

function validateStep(step: PromotionStep): string | undefined {
  if (Boolean(step.uses) === Boolean(step.task)) return "give exactly one of uses and task";
  const forbidden = step.task && (["config", "if"] as const).find((field) => step[field] !== undefined);
  return forbidden && `a step that names a task cannot have ${forbidden}`;
}

function each<T>(
  path: string,
  items: readonly T[],
  validate: (item: T, index: number) => string | undefined,
): string[] {
  return items.flatMap((item, index) => {
    const error = validate(item, index);
    return error === undefined ? [] : [`${path}[${index}]: ${error}`];
  });
}
