import type { ClusterConfig, ProjectConfig } from "@slipway/resources";
import type { Finding } from "../../model/conditions.ts";
import { validatePolicies } from "../projects/policy.ts";

export type Config = ProjectConfig | ClusterConfig;

const CLUSTER_CONFIG_NAME = "cluster";

export function validateProjectConfig({ metadata, spec }: ProjectConfig): string[] {
  return [
    ...(metadata.name === metadata.namespace ? [] : [misnamed(metadata.namespace)]),
    ...validatePolicies(spec?.promotionPolicies),
  ];
}

export function validateClusterConfig({ metadata }: ClusterConfig): string[] {
  return metadata.name === CLUSTER_CONFIG_NAME ? [] : [misnamed(CLUSTER_CONFIG_NAME)];
}

function misnamed(wanted: string | undefined): string {
  return `it has no effect unless it is named "${wanted}"`;
}

export function readiness(config: Config, errors: readonly string[]): Finding {
  if (errors.length > 0)
    return { type: "Ready", status: "False", reason: "InvalidSpec", message: errors.join("; ") };
  const idle = unusedFields(config);
  const message = idle.length === 0 ? "In effect" : `In effect, except for ${idle.join(" and ")}`;
  return { type: "Ready", status: "True", reason: "Synced", message };
}

/** Stored, and acted on by nothing. */
function unusedFields({ spec = {} }: Config): string[] {
  return (["freightLinks", "stageLinks"] as const).filter((field) => spec[field]?.length);
}
