// Which of the node's paths get special treatment when /etc and /var are carried to the new stateroot.
import { join } from "node:path";
import { UNIT_FILES } from "../boot/units.ts";
import { EXTRA_MANIFESTS, RUNTIME_DIR, STATE_DIR } from "../host/records.ts";
import type { HostConfig } from "../host/settings.ts";

export interface CarryRules {
  /** Left behind. The new stateroot has there what its version ships. */
  readonly excluded: readonly string[];
  /** The node's own, whatever either version ships. */
  readonly pinned: readonly string[];
  /** Image layers, which both stateroots can hold hard links to. Kubernetes never restarts a container from before a reboot. */
  readonly linked: readonly string[];
}

/** What belongs to one stateroot or one OS version. systemd rebuilds its caches when `.updated` is missing. */
export const PER_STATEROOT = [
  STATE_DIR,
  RUNTIME_DIR,
  EXTRA_MANIFESTS,
  "/var/seed_data",
  "/var/.updated",
  "/etc/.updated",
  "/etc/ld.so.cache",
  ...UNIT_FILES,
];

/** Two databases must not mix, so the node's copy of each replaces a seed's whole. */
const STATE = [
  "/var/home",
  "/var/lib/etcd",
  "/var/lib/kubelet",
  "/var/lib/microshift",
  "/var/roothome",
  // Beside these, a seed may bring images and manifests for the new version.
  ...["db", "etcd", "pki"].map((name) => `/var/lib/k0s/${name}`),
  ...["k3s", "rke2"].flatMap((each) =>
    ["cred", "db", "tls"].map((name) => `/var/lib/rancher/${each}/server/${name}`),
  ),
];

const CONTAINERD_ROOTS = [
  "/var/lib/containerd",
  "/var/lib/k0s/containerd",
  "/var/lib/rancher/k3s/agent/containerd",
  "/var/lib/rancher/rke2/agent/containerd",
];
const CONTAINERD_LAYERS = [
  "io.containerd.content.v1.content/blobs",
  "io.containerd.snapshotter.v1.overlayfs/snapshots",
];

export function carryRules({ exclude, carryOver, containerStorage }: HostConfig): CarryRules {
  return {
    excluded: [...PER_STATEROOT, ...exclude],
    pinned: [...STATE, ...CONTAINERD_ROOTS, join(containerStorage.path, "storage"), ...carryOver],
    linked: [
      join(containerStorage.path, "storage/overlay"),
      ...CONTAINERD_ROOTS.flatMap((root) => CONTAINERD_LAYERS.map((layers) => join(root, layers))),
    ],
  };
}

/** Whether `path` is one of `folders`, or lies below one. */
export function isWithin(path: string, folders: readonly string[]): boolean {
  return folders.some((folder) => path === folder || path.startsWith(`${folder}/`));
}

/** Whether one of `paths` lies below `folder`. */
export function holdsAny(folder: string, paths: readonly string[]): boolean {
  return paths.some((path) => path.startsWith(`${folder}/`));
}
