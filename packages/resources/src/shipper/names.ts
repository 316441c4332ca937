// The labels and annotations of Shipper's objects, and how to tell that it is installed.
import { type ReplacedTool, ValidatingWebhookConfiguration } from "../replaced-tool.ts";
import { Deployment } from "../workloads.ts";
import { TrafficTarget } from "./kinds.ts";

export const APP_LABEL = "shipper-app";
export const RELEASE_LABEL = "shipper-release";
export const LOAD_BALANCER_LABEL = "shipper-lb";
export const SKIP_TLS_VERIFY_ANNOTATION = "shipper.booking.com/cluster-secret.insecure-tls-skip-verify";

/** Where the Secrets of Clusters are, unless a setting says otherwise. */
export const SHIPPER_NAMESPACE = "shipper-system";

export const SHIPPER: ReplacedTool = {
  name: "Shipper",
  // Shipper has no such label, and handles every TrafficTarget.
  label: "slipway/instance-id",
  labelNoun: "instance id",
  reconciles: TrafficTarget,
  indicators: [
    // In other namespaces, a Deployment of such a name is more likely to be a log shipper.
    ...["shipper", "shipper-mgmt", "shipper-app"].map((name) => ({
      kind: Deployment,
      fieldSelector: `metadata.namespace=${SHIPPER_NAMESPACE},metadata.name=${name}`,
    })),
    { kind: ValidatingWebhookConfiguration, fieldSelector: "metadata.name=shipper.booking.com" },
  ],
};

/** A Service that selects `enabled` sends requests only to the pods that carry it. */
export const TRAFFIC_LABEL = "shipper-traffic-status";
