import { ageColumn, type Column, type Definition } from "../schema.ts";
import { freightBody, freightRules, freightStatus } from "./freight.ts";
import {
  ClusterConfig,
  ClusterPromotionTask,
  Freight,
  Project,
  ProjectConfig,
  Promotion,
  PromotionTask,
  Stage,
  Warehouse,
} from "./kinds.ts";
import { KARGO } from "./names.ts";
import { clusterConfigSpec, configStatus, projectConfigSpec, projectSpec, projectStatus } from "./project.ts";
import { promotionSpec, promotionStatus, promotionTaskSpec } from "./promotion.ts";
import { stageSpec, stageStatus } from "./stage.ts";
import { warehouseSpec, warehouseStatus } from "./warehouse.ts";

const column = (name: string, jsonPath: string): Column => ({ name, type: "string", jsonPath });
const label = (key: string): string => `.metadata.labels.${key.replaceAll(".", "\\.")}`;

const readiness = [
  column("Ready", '.status.conditions[?(@.type=="Ready")].status'),
  column("Status", '.status.conditions[?(@.type=="Ready")].message'),
  ageColumn,
];
const subresources = { status: {} };

export const kargoDefinitions: readonly Definition[] = [
  {
    kind: Project,
    description:
      "A Project owns the namespace of the same name, which holds a pipeline's Warehouses, Freight, Stages and Promotions. Deleting the Project deletes that namespace, unless either has the annotation `kargo.akuity.io/keep-namespace: true`.",
    shortNames: [],
    spec: projectSpec.optional(),
    status: projectStatus,
    subresources,
    columns: readiness,
  },
  {
    kind: ProjectConfig,
    description:
      "A ProjectConfig holds a Project's promotion policies and webhook receivers. It must be in the Project's namespace, and have the Project's name.",
    shortNames: [],
    spec: projectConfigSpec.optional(),
    status: configStatus,
    subresources,
    columns: readiness,
  },
  {
    kind: ClusterConfig,
    description:
      "The ClusterConfig holds the pipeline settings that apply to every Project. It must be named `cluster`.",
    shortNames: [],
    spec: clusterConfigSpec.optional(),
    status: configStatus,
    subresources,
    columns: readiness,
  },
  {
    kind: Warehouse,
    description:
      "A Warehouse watches repositories of images, charts and commits. It creates Freight from the newest artifact of each.",
    shortNames: [],
    spec: warehouseSpec,
    status: warehouseStatus,
    subresources,
    columns: [column("Shard", ".spec.shard"), ...readiness],
  },
  {
    kind: Freight,
    description:
      "A piece of Freight is a fixed set of image, chart and commit versions that move through a pipeline's Stages together. A Warehouse usually creates it, and its contents cannot be changed.",
    shortNames: [],
    body: freightBody,
    rules: freightRules,
    status: freightStatus,
    subresources,
    columns: [
      column("Alias", label(KARGO.alias)),
      column("Origin (Kind)", ".origin.kind"),
      column("Origin (Name)", ".origin.name"),
      ageColumn,
    ],
  },
  {
    kind: Stage,
    description:
      "A Stage is an environment that Freight is promoted to, such as test or production. It says which Freight it accepts, which steps deploy that Freight, and how the result is verified.",
    shortNames: [],
    spec: stageSpec,
    status: stageStatus,
    subresources,
    columns: [
      column("Shard", ".spec.shard"),
      column("Current Freight", ".status.freightSummary"),
      column("Health", ".status.health.status"),
      ...readiness,
    ],
  },
  {
    kind: Promotion,
    description:
      "A Promotion moves one piece of Freight into one Stage, by running the Stage's steps. A Stage runs one Promotion at a time, the oldest first.",
    shortNames: ["promo", "promos"],
    spec: promotionSpec,
    status: promotionStatus,
    subresources,
    columns: [
      column("Shard", label(KARGO.shard)),
      column("Stage", ".spec.stage"),
      column("Freight", ".spec.freight"),
      column("Phase", ".status.phase"),
      ageColumn,
    ],
  },
  {
    kind: PromotionTask,
    description:
      "A PromotionTask is a list of promotion steps that the Stages of one Project can share. A Stage calls it from a step with `task`.",
    shortNames: ["promotask", "promotasks"],
    spec: promotionTaskSpec,
    columns: [ageColumn],
  },
  {
    kind: ClusterPromotionTask,
    description:
      "A ClusterPromotionTask is a list of promotion steps that the Stages of every Project can share. A Stage calls it from a step with `task`.",
    shortNames: ["clusterpromotask", "clusterpromotasks"],
    spec: promotionTaskSpec,
    columns: [ageColumn],
  },
];
