import type { ReplacedTool } from "../replaced-tool.ts";
import { Deployment } from "../workloads.ts";
import { ImageBasedUpgrade } from "./kinds.ts";

export const LIFECYCLE_AGENT: ReplacedTool = {
  name: "lifecycle-agent",
  // lifecycle-agent has no such label, and always handles the one object.
  label: "slipway/instance-id",
  labelNoun: "instance id",
  reconciles: ImageBasedUpgrade,
  indicators: [
    { kind: Deployment, fieldSelector: "metadata.name=lifecycle-agent-controller-manager" },
    { kind: Deployment, labelSelector: "app.kubernetes.io/name=lifecycle-agent-operator" },
  ],
};
