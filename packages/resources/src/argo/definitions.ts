import type { z } from "zod";
import { ageColumn, type Column, type Definition } from "../schema.ts";
import { analysisRunStatus } from "./analysis-status.ts";
import { analysisRunSpec, analysisTemplateSpec } from "./analysis.ts";
import { experimentSpec, experimentStatus } from "./experiment.ts";
import { AnalysisRun, AnalysisTemplate, ClusterAnalysisTemplate, Experiment, Rollout } from "./kinds.ts";
import { rolloutStatus } from "./rollout-status.ts";
import { rolloutSpecWith } from "./rollout.ts";

const status: Column = { name: "Status", type: "string", jsonPath: ".status.phase" };

export function argoDefinitions(routers: z.ZodRawShape): Definition[] {
  return [
    {
      kind: Rollout,
      description:
        "A Rollout runs pods as a Deployment does, but releases each new version as a canary or blue-green update. It can check metrics on the way, and returns to the stable version if they fail.",
      shortNames: ["ro"],
      spec: rolloutSpecWith(routers),
      status: rolloutStatus,
      subresources: {
        status: {},
        scale: {
          specReplicasPath: ".spec.replicas",
          statusReplicasPath: ".status.HPAReplicas",
          labelSelectorPath: ".status.selector",
        },
      },
      columns: [
        { name: "Desired", type: "integer", jsonPath: ".spec.replicas" },
        { name: "Current", type: "integer", jsonPath: ".status.replicas" },
        { name: "Up-to-date", type: "integer", jsonPath: ".status.updatedReplicas" },
        { name: "Available", type: "integer", jsonPath: ".status.availableReplicas" },
        ageColumn,
      ],
    },
    {
      kind: Experiment,
      description:
        "An Experiment runs short-lived copies of one or more pod templates, and analyses them while they run. It is usually a step of a Rollout that compares a canary with a fresh baseline.",
      shortNames: ["exp"],
      spec: experimentSpec,
      status: experimentStatus,
      columns: [status, ageColumn],
    },
    {
      kind: AnalysisRun,
      description:
        "An AnalysisRun measures metrics until each has a result, and ends with the worst of those results. Rollouts, Experiments and Stages create AnalysisRuns from templates, and you can also create one yourself.",
      shortNames: ["ar"],
      spec: analysisRunSpec,
      status: analysisRunStatus,
      columns: [status, ageColumn],
    },
    {
      kind: AnalysisTemplate,
      description:
        "An AnalysisTemplate says which metrics to measure and which values pass. Rollouts, Experiments and Stages in its namespace create AnalysisRuns from it.",
      shortNames: ["at"],
      spec: analysisTemplateSpec,
      columns: [ageColumn],
    },
    {
      kind: ClusterAnalysisTemplate,
      description:
        "A ClusterAnalysisTemplate is an AnalysisTemplate that every namespace can use. It says which metrics to measure and which values pass.",
      shortNames: ["cat"],
      spec: analysisTemplateSpec,
      columns: [ageColumn],
    },
  ];
}
