import { notifySettings } from "@slipway/notify";
import { addressOf, callerSettings, hostSettings, scopeSettings, switchedOn } from "@slipway/service";
import { z } from "zod";
import { ostreeHostSettings } from "./host/settings.ts";

export const ibuSettings = {
  ...hostSettings,
  ...callerSettings,
  ...notifySettings,
  ...ostreeHostSettings,
  unlabelled: scopeSettings.unlabelled.describe(
    "whether to handle the ImageBasedUpgrade: always, never, or auto (yes, unless lifecycle-agent is installed)",
  ),
  analysisAddress: addressOf("analysis"),
  jobImage: z
    .string()
    .min(1)
    .optional()
    .describe("Slipway's own image, which the Jobs of the Prep stage run; required with --host-config"),
  jobImagePullPolicy: z
    .enum(["Always", "IfNotPresent", "Never"])
    .optional()
    .describe("the pull policy for --job-image: Always, IfNotPresent or Never"),
  jobImagePullSecrets: z
    .string()
    .default("")
    .transform((names) => names.split(/[\s,]+/).filter(Boolean))
    .describe("the image pull Secrets for --job-image, separated by commas"),
  precacheBestEffort: switchedOn.describe("let the Prep stage complete even if some images cannot be pulled"),
};
