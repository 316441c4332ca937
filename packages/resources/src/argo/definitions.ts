import type { z } from "zod";
import { ageColumn, type Column, type Definition } from "../schema.ts";
import { analysisRunSpec, analysisRunStatus, analysisTemplateSpec } from "./analysis.ts";
import { experimentSpec, experimentStatus } from "./experiment.ts";
import { AnalysisRun, AnalysisTemplate, ClusterAnalysisTemplate, Experiment, Rollout } from "./kinds.ts";
import { rolloutStatus } from "./rollout-status.ts";
import { rolloutSpecWith } from "./rollout.ts";

const status: Column = { name: "Status", type: "string", jsonPath: ".status.phase" };

export function argoDefinitions(routers: z.ZodRawShape): Definition[] {
  return [
    {
      kind: Rollout,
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
      shortNames: ["exp"],
      spec: experimentSpec,
      status: experimentStatus,
      columns: [status, ageColumn],
    },
    {
      kind: AnalysisRun,
      shortNames: ["ar"],
      spec: analysisRunSpec,
      status: analysisRunStatus,
      columns: [status, ageColumn],
    },
    { kind: AnalysisTemplate, shortNames: ["at"], spec: analysisTemplateSpec, columns: [ageColumn] },
    { kind: ClusterAnalysisTemplate, shortNames: ["cat"], spec: analysisTemplateSpec, columns: [ageColumn] },
  ];
}
