import { z } from "zod";
import { type Described, observedGeneration, optionals, standardConditions, time } from "../schema.ts";
import { IBU_STAGES } from "./names.ts";

const string = z.string();
const stage = z.enum(IBU_STAGES);
const configMapRef = z.object({
  name: string.describe("The name of the ConfigMap."),
  namespace: string.describe("The namespace of the ConfigMap."),
});

const seedImageRef = optionals({
  version: string.describe(
    "The version that the seed image holds. It must equal the seed's own version, and be higher than the version that the node runs.",
  ),
  image: string
    .min(1)
    .regex(/^([a-z0-9]+:\/\/)?[\S]+$/)
    .describe(
      "The reference of the seed image, by tag or digest. Slipway resolves a tag once, and then pulls by digest.",
    ),
  pullSecretRef: z
    .object({
      name: string.describe("The name of a Secret in Slipway's namespace, with the key `.dockerconfigjson`."),
    })
    .describe("The credentials for pulling the seed image. Defaults to the kubelet's credentials."),
});

export const ibuSpec = optionals({
  stage: stage.describe(
    "The stage to go to: `Prep` installs the new image beside the running one, `Upgrade` reboots into it, `Rollback` reboots into the old one, and `Idle` finalizes or aborts. It must be in `status.validNextStages`. Defaults to `Idle`.",
  ),
  seedImageRef: seedImageRef.describe("The seed image, which holds the node's next OS version."),
  extraManifests: z
    .array(configMapRef)
    .describe(
      "ConfigMaps whose values are manifests that Slipway applies after the reboot into the new version.",
    ),
  oadpContent: z
    .array(configMapRef)
    .describe(
      "ConfigMaps that Slipway passes to the host's backup hook before the reboot. Prep fails if you set this and the host has no backup hook.",
    ),
  autoRollbackOnFailure: optionals({
    initMonitorTimeoutSeconds: z
      .int()
      .min(0)
      .describe(
        "How many seconds after booting the upgrade has to complete, before the node rolls back. 0 means the default. Defaults to `1800`.",
      ),
  }).describe("Settings for the automatic rollback of an upgrade that does not complete."),
}).describe(
  "The image to upgrade to, and the stage to go to. Only `stage` can be changed while an upgrade is in progress.",
);

const span = {
  startTime: time.describe("When the work started."),
  completionTime: time.describe("When the work completed successfully."),
};
const phase = optionals({
  phase: string.describe(
    "The name of the phase: `Stateroot` or `Precache` in Prep, and `PrePivot` or `PostPivot` in Upgrade.",
  ),
  ...span,
});
const historyEntry = optionals({
  stage: stage.describe("The stage that this entry times."),
  ...span,
  phases: z.array(phase).describe("The timing of each part of the stage."),
});

const unwritten = time.describe(
  "Not supported: Slipway does not write this field. The times are in `history`.",
);

export const ibuStatus = optionals({
  observedGeneration,
  conditions: standardConditions.describe(
    "The condition `Idle`, and a pair such as `PrepInProgress` and `PrepCompleted` for each stage that has started.",
  ),
  validNextStages: z
    .array(stage)
    .describe("The values that `spec.stage` may be changed to now. The API server rejects any other."),
  rollbackAvailabilityExpiration: time.describe(
    "30 minutes before the old version's kubelet certificates expire. A later rollback may return to expired certificates, but Slipway does not refuse it.",
  ),
  history: z
    .array(historyEntry)
    .describe("The timing of each stage of the current upgrade. Slipway clears it on the return to Idle."),
  startedAt: unwritten,
  completedAt: unwritten,
}).describe("How far the upgrade has come. Slipway writes this.");

export type IbuHistoryEntry = Described<typeof historyEntry>;
export type IbuSpec = Described<typeof ibuSpec>;
export type IbuStatus = Described<typeof ibuStatus>;
