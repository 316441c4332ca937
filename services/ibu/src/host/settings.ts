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

const nodePath = z
  .string()
  .overwrite((text) => text.replace(/\/$/, ""))
  .regex(/^\/(etc|var)(\/(?!\.\.?(\/|$))[^/]+)+$/, "must be a path below /etc or /var");

/** They describe this machine, even where they came with the OS that it was installed from. */
const IDENTITY = [
  "/etc/fstab",
  "/etc/hostname",
  "/etc/machine-id",
  "/etc/NetworkManager/system-connections",
  "/etc/systemd/network",
];

/** Every path is the host's own. */
export const hostConfigSchema = z.strictObject({
  /** Holds `ostree/` and `boot/`. It is `/` on a real host. */
  sysroot: path,
  cmdlineFile: path.default("/proc/cmdline"),
  bootIdFile: path.default("/proc/sys/kernel/random/boot_id"),
  /** Put before every program, to run it on the host: `[nsenter, --target=1, --mount, --]` in a pod. */
  exec: z.array(z.string()).default([]),
  rebootCommand: command,
  /** By default on where `sysroot` is `/`. It needs GRUB. */
  bootCounter: z.boolean().optional(),
  containerStorage: z
    .strictObject({
      /** Images are in its `storage` folder. A host without it has no precaching and no disk cleanup. */
      path: path.default("/var/lib/containers"),
      driver: z.string().min(1).default("overlay"),
      runRoot: path.default("/run/containers/storage"),
      /** Images that disk cleanup keeps. A final `*` matches any ending. */
      pinned: z.array(z.string()).default([]),
    })
    .prefault({}),
  /** A seed image must agree with the node on both. */
  hasProxy: z.boolean().default(false),
  hasUserCaBundle: z.boolean().default(false),
  /** Taken from the node even where it has not changed them. */
  carryOver: z.array(nodePath).default(IDENTITY),
  /** Left behind, and deleted at finalize. */
  exclude: z.array(nodePath).default([]),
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
  hostConfig: hostConfigText
    .optional()
    .describe(
      "the configuration of the ostree host to upgrade, as YAML or JSON text; see docs/reference/upgrades/host.md",
    ),
};

/** The environment that gives Prep's Jobs the same host. */
export function jobEnvironment(config: HostConfig): Record<string, string> {
  return { SLIPWAY_HOST_CONFIG: JSON.stringify(config) };
}
