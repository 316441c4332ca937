import { type Indicator, type ReplacedTool, ValidatingWebhookConfiguration } from "../replaced-tool.ts";
import { Deployment } from "../workloads.ts";
import { Stage } from "./kinds.ts";
import { KARGO } from "./names.ts";

export const KARGO_WEBHOOK: Indicator = {
  kind: ValidatingWebhookConfiguration,
  fieldSelector: "metadata.name=kargo",
};

export const KARGO_CONTROLLER: ReplacedTool = {
  name: "Kargo",
  label: KARGO.shard,
  labelNoun: "shard",
  reconciles: Stage,
  indicators: [
    { kind: Deployment, labelSelector: "app.kubernetes.io/name=kargo" },
    { kind: Deployment, fieldSelector: "metadata.name=kargo-controller" },
    KARGO_WEBHOOK,
  ],
};
