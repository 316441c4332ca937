import { Lease } from "../core.ts";
import type { ReplacedTool } from "../replaced-tool.ts";
import { Deployment } from "../workloads.ts";
import { Rollout } from "./kinds.ts";
import { INSTANCE_ID_LABEL } from "./names.ts";

export const ARGO_ROLLOUTS: ReplacedTool = {
  name: "Argo Rollouts",
  label: INSTANCE_ID_LABEL,
  labelNoun: "instance id",
  reconciles: Rollout,
  indicators: [
    { kind: Deployment, labelSelector: "app.kubernetes.io/name=argo-rollouts" },
    { kind: Deployment, fieldSelector: "metadata.name=argo-rollouts" },
    { kind: Lease, fieldSelector: "metadata.name=argo-rollouts-controller-lock", account: "argo-rollouts" },
  ],
};
