// Types only from the schema files: a program that needs just the kinds does not pay for loading zod.
import type { Kind } from "../kind.ts";
import type { CustomObject } from "../schema.ts";
import type { AnalysisRunStatus } from "./analysis-status.ts";
import type { AnalysisRunSpec, AnalysisTemplateSpec } from "./analysis.ts";
import type { ExperimentSpec, ExperimentStatus } from "./experiment.ts";
import type { RolloutStatus } from "./rollout-status.ts";
import type { RolloutSpec } from "./rollout.ts";

export type Rollout = CustomObject<RolloutSpec, RolloutStatus>;
export type Experiment = CustomObject<ExperimentSpec, ExperimentStatus>;
export type AnalysisRun = CustomObject<AnalysisRunSpec, AnalysisRunStatus>;
export type AnalysisTemplate = CustomObject<AnalysisTemplateSpec, never>;

const argo = { group: "argoproj.io", version: "v1alpha1", namespaced: true };

export const Rollout: Kind<Rollout> = { ...argo, kind: "Rollout", plural: "rollouts" };
export const Experiment: Kind<Experiment> = { ...argo, kind: "Experiment", plural: "experiments" };
export const AnalysisRun: Kind<AnalysisRun> = { ...argo, kind: "AnalysisRun", plural: "analysisruns" };
export const AnalysisTemplate: Kind<AnalysisTemplate> = {
  ...argo,
  kind: "AnalysisTemplate",
  plural: "analysistemplates",
};

export const ClusterAnalysisTemplate: Kind<AnalysisTemplate> = {
  ...argo,
  kind: "ClusterAnalysisTemplate",
  plural: "clusteranalysistemplates",
  namespaced: false,
};

/** The Services whose selectors Slipway manages for a Rollout. */
export function servicesNamedBy({ spec }: Rollout): string[] {
  const { canary, blueGreen } = spec.strategy ?? {};
  return [
    canary?.stableService,
    canary?.canaryService,
    canary?.pingPong?.pingService,
    canary?.pingPong?.pongService,
    blueGreen?.activeService,
    blueGreen?.previewService,
  ].filter((name): name is string => name !== undefined && name !== "");
}
