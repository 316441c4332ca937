// Under `slipway/pod-labels` the traffic service labels live pods. This sets the label that a new pod starts with, so
// that while Slipway is down a replaced stable pod gets traffic and any other does not.
import { type PodTemplateSpec, type ReplicaSet, type Rollout, TRAFFIC_LABEL } from "@slipway/resources";
import { routesByPodLabels } from "../spec.ts";
import { withMetadata, withoutKeys } from "./ephemeral.ts";

export function withTrafficLabel(
  template: PodTemplateSpec,
  rollout: Rollout,
  isStable: boolean,
): PodTemplateSpec {
  const value = isStable ? "enabled" : "disabled";
  if (!routesByPodLabels(rollout) || template.metadata?.labels?.[TRAFFIC_LABEL] === value) return template;
  return withMetadata(template, { labels: { [TRAFFIC_LABEL]: value } });
}

export function isRoutedByLabel({ spec }: ReplicaSet): boolean {
  return spec.template.metadata?.labels?.[TRAFFIC_LABEL] !== undefined;
}

export function withoutTrafficLabel(template: PodTemplateSpec): PodTemplateSpec {
  return template.metadata?.labels?.[TRAFFIC_LABEL] === undefined
    ? template
    : withoutKeys(template, { labels: { [TRAFFIC_LABEL]: "" } });
}
