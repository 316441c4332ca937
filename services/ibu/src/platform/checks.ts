import semver from "semver";
import type { HookName, HostConfig } from "../host/settings.ts";
import { FORMAT_VERSION, type SeedInfo } from "../seed/format.ts";

/** Without these, an OpenShift node would boot as the cluster that its seed was made from. */
const OPENSHIFT_HOOKS: readonly HookName[] = [
  "currentVersion",
  "validate",
  "health",
  "kernelArgs",
  "export",
  "firstBoot",
];

export function openShiftError(subject: string, hooks: HostConfig["hooks"]): string | undefined {
  const missing = OPENSHIFT_HOOKS.filter((name) => hooks[name] === undefined);
  if (missing.length === 0) return undefined;
  return `${subject}, which needs hooks that are not configured: ${missing.join(", ")}`;
}

export function versionError(wanted: string, current: string): string | undefined {
  if (!/^\d\S*$/.test(wanted) || semver.valid(wanted) === null)
    return `seed version (${wanted}) is not a semantic version`;
  if (wanted.includes("+"))
    return `seed version (${wanted}) has build metadata, which a stateroot's name cannot hold`;
  // Distributions often number themselves 41 or 9.4.
  const running = semver.parse(current) ?? semver.coerce(current, { loose: true });
  if (running === null) return `the current version (${current}) is not a version number`;
  if (semver.gt(wanted, running)) return undefined;
  return `seed OCP version (${wanted}) must be higher than current OCP version (${current})`;
}

export function formatError(format: string | undefined): string | undefined {
  if (format === FORMAT_VERSION) return undefined;
  return `seed image format version is ${format ?? "missing"}, and must be ${FORMAT_VERSION}`;
}

export function seedError(
  seed: SeedInfo,
  config: HostConfig,
  bootedArguments: readonly string[],
): string | undefined {
  const traits = [
    ["a proxy", seed.has_proxy ?? false, config.hasProxy],
    ["FIPS enabled", seed.has_fips ?? false, bootedArguments.includes("fips=1")],
    ["a user CA bundle", seed.additionalTrustBundle?.hasUserCaBundle, config.hasUserCaBundle],
  ] as const;
  for (const [trait, ofSeed, ofNode] of traits) {
    if (ofSeed === undefined || ofSeed === ofNode) continue;
    return ofSeed
      ? `the seed image has ${trait}, but the node does not`
      : `the node has ${trait}, but the seed image does not`;
  }

  const storage = seed.container_storage_mountpoint_target;
  if (storage && storage !== config.containerStorage.path)
    return `the seed image has container storage at ${storage}, but the node at ${config.containerStorage.path}`;
  return seed.recert_image_pull_spec
    ? openShiftError("the seed image is OpenShift's", config.hooks)
    : undefined;
}
