// The names that lifecycle-agent gives to things.

/** A cluster has one ImageBasedUpgrade, of this name. */
export const IBU_NAME = "upgrade";

export const IBU_STAGES = ["Idle", "Prep", "Upgrade", "Rollback"] as const;
export type IbuStage = (typeof IBU_STAGES)[number];

export const LCA = {
  triggerReconcile: "lca.openshift.io/trigger-reconcile",
  manualCleanupDone: "lca.openshift.io/manual-cleanup-done",
  rollbackOnPostRebootConfig: "auto-rollback-on-failure.lca.openshift.io/post-reboot-config",
  rollbackOnUpgradeCompletion: "auto-rollback-on-failure.lca.openshift.io/upgrade-completion",
  rollbackOnInitMonitor: "auto-rollback-on-failure.lca.openshift.io/init-monitor",
  imageCleanup: "image-cleanup.lca.openshift.io/on-prep",
  diskThreshold: "image-cleanup.lca.openshift.io/disk-usage-threshold-percent",
  manifestWarning: "extra-manifest.lca.openshift.io/validation-warning",
  applyWave: "lca.openshift.io/apply-wave",
  applyType: "lca.openshift.io/apply-type",
} as const;

/** Names the AnalysisTemplates that must pass after the pivot. */
export const IBU_VERIFY_ANNOTATION = "slipway/verify";

/** The annotations in which Slipway reports what lifecycle-agent's status has no field for. */
export const IBU_REPORTS = {
  runningVersion: "slipway/running-version",
  currentUpgrade: "slipway/current-upgrade",
  lastUpgrade: "slipway/last-upgrade",
  keptData: "slipway/kept-data",
} as const;
