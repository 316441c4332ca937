// Runs the reconcilers' checks on a manifest, which may refer to objects that are not available.
import {
  AnalysisRun,
  AnalysisTemplate,
  ClusterAnalysisTemplate,
  errorAt,
  Experiment,
  type Finding,
  findRelated,
  isOfKind,
  type Kind,
  type KubeObject,
  referenceFindings,
  type RelatedObjects,
  Rollout,
  Service,
  Stage,
  type TemplateRef,
} from "@slipway/resources";
import { specErrors as experimentErrors } from "../experiments/validation.ts";
import { podShapeErrors, type ValidationError } from "../pod-template/index.ts";
import { specErrors, workloadErrors } from "../rollouts/validation/index.ts";
import {
  analysisErrors,
  serviceError,
  serviceUsesOf,
  templateUsesOf,
} from "../rollouts/validation/references.ts";
import { invalidAmong } from "../rollouts/validation/patterns.ts";
import { patternErrors, patternsIn } from "../rollouts/validation/routing.ts";
import { strategyErrors } from "../rollouts/validation/strategy.ts";
import { withWorkload, workloadKindOf } from "../rollouts/workload.ts";
import { type MergeRequest, mergeTemplates, TemplateError, type Templates } from "../templates/index.ts";
import { argoCdFindings } from "./argo-cd.ts";
import { autoscalerFindings } from "./autoscalers.ts";
import { metricFindings } from "./metrics.ts";
import { routerFindings } from "./routers.ts";

export async function* validate(object: KubeObject, related: RelatedObjects): AsyncGenerator<Finding> {
  if (isOfKind<Rollout>(object, Rollout)) yield* rolloutFindings(object, related);
  if (isOfKind<Experiment>(object, Experiment)) yield* experimentFindings(object, related);
  if (isOfKind<AnalysisRun>(object, AnalysisRun)) yield* metricFindings(object.spec, true);
  if (isOfKind<Stage>(object, Stage)) yield* verificationFindings(object, related);
  for (const kind of [AnalysisTemplate, ClusterAnalysisTemplate])
    if (isOfKind(object, kind)) yield* templateFindings(object, related);
}

async function* rolloutFindings(given: Rollout, related: RelatedObjects): AsyncGenerator<Finding> {
  const { workloadRef, template } = given.spec;
  const kind = workloadKindOf(workloadRef);
  const workload = kind && findRelated(related, kind, workloadRef?.name ?? "");
  const rollout = withWorkload(given, workload);

  const NAME = "spec.workloadRef.name";
  if (kind) yield* referenceFindings(NAME, kind, workloadRef?.name ?? "", related);
  yield* errorsOf(workloadErrors({ rollout: given, workload }), (field) => field !== NAME);
  if (workloadRef === undefined) yield* errorsOf(podShapeErrors(template, "spec.template"));
  const isTemplateUnknown = workloadRef !== undefined && workload === undefined;
  yield* errorsOf(
    specErrors(rollout),
    (field) => !isTemplateUnknown || !/^spec\.(template|selector)/.test(field),
  );
  const invalidStrategy = errorsOf(strategyErrors(rollout));
  yield* invalidStrategy;
  yield* errorsOf(patternErrors(rollout, invalidAmong(patternsIn(rollout))));
  yield* argoCdFindings(rollout, related);
  yield* autoscalerFindings(given, related);

  for (const { field, name } of serviceUsesOf(rollout)) {
    yield* referenceFindings(field, Service, name, related);
    const service = findRelated(related, Service, name);
    const detail = service && serviceError(name, rollout, [{ ...service, spec: { ...service.spec } }]);
    if (detail) yield errorAt(field, detail);
  }
  for (const use of templateUsesOf(rollout)) {
    const refs = use.block.templates ?? [];
    for (const [index, ref] of refs.entries())
      yield* templateReference(
        use.field.includes(".experiment.") ? use.field : `${use.field}.templates[${index}]`,
        ref,
        related,
      );
    if (allExist(refs, related)) yield* errorsOf(analysisErrors(use, rollout, templatesAmong(related)));
  }
  // A router is only ever given a valid strategy.
  if (invalidStrategy.length === 0) yield* routerFindings(rollout, related);
}

function* experimentFindings({ spec }: Experiment, related: RelatedObjects): Generator<Finding> {
  yield* errorsOf(experimentErrors(spec));
  for (const [index, analysis] of (spec.analyses ?? []).entries()) {
    const field = `spec.analyses[${index}]`;
    yield* templateReference(field, analysis, related);
    yield* mergeFindings(field, { templates: [analysis], args: analysis.args ?? [] }, related);
  }
}

function verificationFindings({ spec }: Stage, related: RelatedObjects): Generator<Finding> {
  const { analysisTemplates = [], args = [] } = spec.verification ?? {};
  const templates = analysisTemplates.map(({ kind, name }) => ({
    templateName: name,
    clusterScope: kind === ClusterAnalysisTemplate.kind,
  }));
  return mergeFindings("spec.verification", { templates, args }, related);
}

function* mergeFindings(field: string, request: MergeRequest, related: RelatedObjects): Generator<Finding> {
  try {
    if (allExist(request.templates, related)) mergeTemplates(request, templatesAmong(related));
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    yield errorAt(field, error.message);
  }
}

function* templateFindings({ spec }: AnalysisTemplate, related: RelatedObjects): Generator<Finding> {
  const { metrics = [], templates = [] } = spec;
  if (metrics.length + templates.length === 0) yield errorAt("spec.metrics", "no metrics specified");
  for (const [index, ref] of templates.entries())
    yield* templateReference(`spec.templates[${index}]`, ref, related);
  yield* metricFindings(spec, false);
}

function templateReference(field: string, ref: TemplateRef, related: RelatedObjects): Generator<Finding> {
  return referenceFindings(`${field}.templateName`, kindOf(ref), ref.templateName ?? "", related);
}

function allExist(
  refs: readonly TemplateRef[],
  related: RelatedObjects,
  seen = new Set<KubeObject>(),
): boolean {
  return refs.every((ref) => {
    const template = findRelated(related, kindOf(ref), ref.templateName ?? "");
    if (template === undefined || seen.has(template)) return template !== undefined;
    return allExist(template.spec.templates ?? [], related, seen.add(template));
  });
}

function templatesAmong(related: RelatedObjects): Templates {
  const byName = (kind: Kind<AnalysisTemplate>): Map<string, AnalysisTemplate> =>
    new Map(
      related
        .all(kind)
        .toReversed()
        .map((each) => [each.metadata.name, each]),
    );
  return { namespaced: byName(AnalysisTemplate), cluster: byName(ClusterAnalysisTemplate) };
}

function kindOf({ clusterScope }: TemplateRef): Kind<AnalysisTemplate> {
  return clusterScope ? ClusterAnalysisTemplate : AnalysisTemplate;
}

/** A reconciler stops at the first error, so a later check may throw on what an earlier one found. */
function errorsOf(
  errors: Iterable<ValidationError>,
  applies: (field: string) => boolean = () => true,
): Finding[] {
  const found: ValidationError[] = [];
  try {
    for (const error of errors) found.push(error);
  } catch (error) {
    if (found.length === 0) throw error;
  }
  return found.filter(({ field }) => applies(field)).map(({ field, detail }) => errorAt(field, detail));
}
