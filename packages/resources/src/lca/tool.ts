import type { ReplacedTool } from "../replaced-tool.ts";
import { Deployment } from "../workloads.ts";
import { ImageBasedUpgrade } from "./kinds.ts";

export const LIFECYCLE_AGENT: ReplacedTool = {
  name: "lifecycle-agent",
  // It has no such label, and always handles the one object.
  label: "slipway/instance-id",
  labelNoun: "instance id",
  reconciles: ImageBasedUpgrade,
  signs: [
    { kind: Deployment, fieldSelector: "metadata.name=lifecycle-agent-controller-manager" },
    { kind: Deployment, labelSelector: "app.kubernetes.io/name=lifecycle-agent-operator" },
  ],
};
