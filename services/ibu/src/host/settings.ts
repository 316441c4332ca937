import { readValues } from "@slipway/kube/yaml";
import { z } from "zod";

const path = z.string().startsWith("/", "must be an absolute path");
/** A program and its arguments. No shell reads it. */
const command = z.tuple([z.string().min(1)], z.string());

export const HOOK_NAMES = [
  "currentVersion",
  "validate",
  "health",
  "kernelArgs",
  "export",
  "firstBoot",
  "backup",
  "restore",
  "cleanup",
] as const;
export type HookName = (typeof HOOK_NAMES)[number];

/** The node's identity and data, which are copied from the old stateroot to the new one. */
const IDENTITY = [
  "/etc/cni",
  "/etc/fstab",
  "/etc/hostname",
  "/etc/kubernetes",
  "/etc/machine-id",
  "/etc/NetworkManager/system-connections",
  "/etc/rancher",
  "/etc/ssh",
  "/etc/systemd/network",
  "/var/home",
  "/var/lib/etcd",
  "/var/lib/kubelet",
  "/var/lib/rancher",
  "/var/roothome",
];

/** Every path is the host's own. In a pod, mount each at the same place. */
export const hostConfigSchema = z.strictObject({
  /** Holds `ostree/` and `boot/`. It is `/` on a real host. */
  sysroot: path,
  cmdlineFile: path.default("/proc/cmdline"),
  bootIdFile: path.default("/proc/sys/kernel/random/boot_id"),
  /** Put before every program, to run it on the host: `[nsenter, --target=1, --mount, --]` in a pod. */
  exec: z.array(z.string()).default([]),
  rebootCommand: command,
  containerStorage: z.strictObject({
    /** Must be shared by the stateroots. Images are in its `storage` folder. */
    path,
    driver: z.string().min(1).default("overlay"),
    runRoot: path.default("/run/containers/storage"),
    /** Images that disk cleanup keeps. A final `*` matches any ending. */
    pinned: z.array(z.string()).default([]),
  }),
  /** A seed image must agree with the node on both. */
  hasProxy: z.boolean().default(false),
  hasUserCaBundle: z.boolean().default(false),
  carryOver: z
    .array(z.string().regex(/^\/(etc|var)(\/(?!\.\.?(\/|$))[^/]+)+$/, "must be a path below /etc or /var"))
    .default(IDENTITY),
  /** The node is healthy only while each ends with code 0. */
  healthCommands: z.array(command).default([]),
  hooks: z.partialRecord(z.enum(HOOK_NAMES), command).default({}),
  hookTimeoutSeconds: z.number().positive().default(600),
});

export type HostConfig = z.infer<typeof hostConfigSchema>;

const hostConfigText = z
  .string()
  .transform((text, context): unknown => {
    try {
      return readValues(text)[0] ?? null;
    } catch (error) {
      context.addIssue(`is not YAML or JSON: ${(error as Error).message}`);
      return z.NEVER;
    }
  })
  .transform((value, context): HostConfig => {
    const parsed = hostConfigSchema.safeParse(value);
    if (parsed.success) return parsed.data;
    for (const issue of parsed.error.issues) context.addIssue([...issue.path, issue.message].join(": "));
    return z.NEVER;
  });

/** For `readSettings`. There is no default host. */
export const ostreeHostSettings = {
  hostConfig: hostConfigText.optional().describe("the ostree host to upgrade, as YAML or JSON text"),
};

/** The environment that gives Prep's Jobs the same host. */
export function jobEnvironment(config: HostConfig): Record<string, string> {
  return { SLIPWAY_HOST_CONFIG: JSON.stringify(config) };
}
