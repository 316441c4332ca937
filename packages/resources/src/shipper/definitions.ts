import { ageColumn, type Definition } from "../schema.ts";
import { Cluster, TrafficTarget } from "./kinds.ts";
import { clusterSpec, clusterStatus, trafficTargetSpec, trafficTargetStatus } from "./schemas.ts";

const categories = ["shipper"];

export const shipperDefinitions: readonly Definition[] = [
  {
    kind: TrafficTarget,
    description:
      "A TrafficTarget gives one release of an app a weight in each of several clusters. Slipway meets the weights by labelling pods in and out of a plain Service. The labels `shipper-app` and `shipper-release` name the app and the release.",
    shortNames: ["tt"],
    categories,
    spec: trafficTargetSpec,
    status: trafficTargetStatus,
    subresources: { status: {} },
    columns: [
      {
        name: "Operational",
        type: "string",
        jsonPath: '.status.conditions[?(@.type=="Operational")].status',
      },
      { name: "Ready", type: "string", jsonPath: '.status.conditions[?(@.type=="Ready")].status' },
      { name: "Reason", type: "string", jsonPath: '.status.conditions[?(@.status=="False")].message' },
      ageColumn,
    ],
  },
  {
    kind: Cluster,
    description:
      "A Cluster tells Slipway how to reach a Kubernetes cluster that TrafficTargets name. Its credentials are in a Secret of the same name, by default in the namespace `shipper-system`.",
    shortNames: ["cl"],
    categories,
    spec: clusterSpec,
    status: clusterStatus,
    columns: [
      { name: "Region", type: "string", jsonPath: ".spec.region" },
      { name: "API server", type: "string", jsonPath: ".spec.apiMaster" },
      ageColumn,
    ],
  },
];
