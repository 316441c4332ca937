/**
 * The operations that the stages need from a host; `openHost` implements them. Every operation may be killed at
 * any point and repeated, and leaves a bootable default. A {@link TerminalError} fails the stage with its message; any
 * other error is retried.
 */
export interface Host {
  /** Throws a `TerminalError` on a host that ostree did not boot. */
  boot(): Promise<Boot>;
  /** In boot order: the first is the default. */
  deployments(): Promise<Deployment[]>;
  /** The upgrade that `beginPrep` started, until `cleanUp` ends it. Both stateroots hold the record. */
  upgrade(): Promise<UpgradeRecord | undefined>;
  /** The booted deployment's version. It may run a hook. */
  runningVersion(): Promise<string>;
  /** Whether the host can be upgraded, and what would be carried over. It changes nothing. */
  preflight(request: { readonly isOpenShift: boolean }): Promise<Preflight>;

  /** Where a stateroot's `/var/...` path is on disk, whether or not it is booted. */
  varPath(stateroot: string, path: string): string;
  /** Writes a stateroot's `/var/...` file atomically and durably, remounting the sysroot if it must. */
  writeVarFile(stateroot: string, path: string, content: string): Promise<void>;
  /** Removes a stateroot's `/var/...` file or folder, if it is there. */
  removeVarPath(stateroot: string, path: string): Promise<void>;
  /** The booted stateroot's `ibu.json`, parsed. If the bootloader fell back, its Upgrade condition says so. */
  readSaved(): Promise<unknown>;
  save(stateroot: string, object: object): Promise<void>;
  /** Removes the booted stateroot's `ibu.json`, if there is one. */
  removeSaved(): Promise<void>;

  /** The host's part of the health check: the configured commands and the hook. Empty when healthy. */
  healthErrors(): Promise<string[]>;
  /** A hook that is not configured returns `ok`. `input` is added to the JSON on the hook's stdin. */
  runHook(name: "export" | "backup" | "restore" | "cleanup", input: object): Promise<HookResult>;

  /**
   * All of Prep that comes before its first Job: the checks of the host, storage, version and seed image, disk
   * cleanup, and the workspace with the Jobs' inputs. Nothing on the host changes until every check has passed.
   * A `TerminalError` has the message for the status (`failed to validate IBU spec: ...`).
   */
  beginPrep(request: PrepRequest): Promise<void>;
  /** Empty until the stateroot Job has succeeded. */
  imagesToPrecache(): Promise<string[]>;
  precacheProgress(): Promise<PrecacheProgress | undefined>;
  /** The error of the Job's last run. Undefined if it was killed before it could write one. */
  jobFailure(job: PrepJob): Promise<string | undefined>;

  /** Checks the space and the bootloader again, and brings the new /etc and the boot units up to date. */
  preparePivot(): Promise<void>;
  /** Stores this boot's id as the record's `pivotBootId`. */
  recordPivot(): Promise<void>;
  /** Makes the upgrade's target the default, and has the bootloader count its boots. */
  pivot(): Promise<void>;
  /** Does nothing if that stateroot already holds the default. */
  makeDefault(stateroot: string): Promise<void>;
  /** Resolves once the reboot has been requested. */
  reboot(): Promise<void>;

  /** The stateroot that a rollback returns to. Throws a `TerminalError` if it has no deployment. */
  rollbackStateroot(): Promise<string>;
  /** Until when a rollback is safe. Undefined if the old kubelet's certificates cannot be read. */
  rollbackExpiry(): Promise<Date | undefined>;
  /** Tells the init monitor to end, and removes the boot counter and the units that Prep installed. */
  stopAutoRollback(): Promise<void>;
  /** Marks Upgrade failed in the old stateroot's `ibu.json`, makes that stateroot the default, and reboots. */
  rollBackAutomatically(message: string): Promise<void>;

  /**
   * For abort and finalize, once the Jobs have stopped: removes whichever of the upgrade's two stateroots is not
   * booted, and the workspace. It tries every item, and throws one error that names each failure.
   */
  cleanUp(): Promise<void>;
  /** The data of removed stateroots that may be the only copy. */
  keptData(): Promise<KeptData[]>;
  /** Deletes it for good. False if nothing has that name. */
  releaseKeptData(name: string): Promise<boolean>;
}

/** An error that a retry cannot fix. */
export class TerminalError extends Error {
  override readonly name = "TerminalError";
}

export interface Boot {
  readonly stateroot: string;
  /** Differs after every reboot. */
  readonly id: string;
}

export interface Deployment {
  readonly stateroot: string;
  readonly commit: string;
  readonly serial: number;
  /** Its checkout, which holds its `etc`. */
  readonly path: string;
  readonly kernelArguments: readonly string[];
}

export interface UpgradeRecord {
  readonly from: string;
  readonly to: string;
  /** While this is still the boot id, the reboot for the pivot has not happened. */
  readonly pivotBootId?: string | undefined;
}

/** The cause that is saved at the pivot, for a return that nothing else explains. */
export const UNCONTROLLED_ROLLBACK = "Uncontrolled rollback";

export interface KeptData {
  readonly name: string;
  /** On the host. It holds `var` and `etc`. */
  readonly path: string;
  readonly reason: string;
}

export interface Preflight {
  /** Empty when the host can be upgraded. */
  readonly problems: readonly string[];
  /** What counts the new version's boots. */
  readonly bootloader: "grub" | "none";
  readonly selinux: "enforcing" | "permissive" | "disabled";
  /** Those found on the host, which will wait for the first boot. */
  readonly kubernetesUnits: readonly string[];
  readonly etcChanges: readonly EtcChange[];
  readonly varEntries: readonly VarEntry[];
  readonly excluded: readonly string[];
  readonly neededBytes: number;
  readonly freeBytes: number;
}

export interface EtcChange {
  readonly path: string;
  readonly change: "added" | "modified" | "removed";
}

export interface VarEntry {
  readonly path: string;
  readonly bytes: number;
  /** Hard-linked or reflinked, so that its files take no more space. */
  readonly shared: boolean;
}

export interface PrepRequest {
  readonly version: string;
  readonly image: string;
  /** The text of a `.dockerconfigjson`. By default the kubelet's is used, if it has one. */
  readonly pullSecret?: string | undefined;
  /** Whether the API serves `config.openshift.io` ClusterVersion. */
  readonly isOpenShift: boolean;
  readonly hasBackups: boolean;
  /** Undefined skips disk cleanup. */
  readonly diskThresholdPercent: number | undefined;
  readonly autoRollback: {
    readonly initMonitor: boolean;
    /** 0 means 1800. */
    readonly initMonitorTimeoutSeconds: number;
    readonly postRebootConfig: boolean;
  };
}

export interface PrecacheProgress {
  readonly total: number;
  readonly pulled: number;
  readonly failed: number;
}

export interface HookResult {
  readonly result: "ok" | "wait" | "fail";
  readonly message: string;
}

/**
 * The arguments of `slipway` in each Job. Their environment is `jobEnvironment(config)`, and for precaching
 * optionally `PRECACHE_BEST_EFFORT=true`. They read everything else from the workspace, and end with code 0 or 1.
 */
export const PREP_JOBS = {
  stateroot: ["ibu", "setup-stateroot"],
  precache: ["ibu", "precache"],
} as const;
export type PrepJob = keyof typeof PREP_JOBS;

export function staterootFor(version: string): string {
  return `rhcos_${version.replaceAll("-", "_")}`;
}
