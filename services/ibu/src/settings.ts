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
    "handle the ImageBasedUpgrade: always, never, or auto (unless lifecycle-agent is installed)",
  ),
  analysisAddress: addressOf("analysis"),
  jobImage: z.string().min(1).optional().describe("Slipway's own image, for Prep's Jobs; needed with a host"),
  jobImagePullPolicy: z
    .enum(["Always", "IfNotPresent", "Never"])
    .optional()
    .describe("the pull policy of that image: Always, IfNotPresent or Never"),
  jobImagePullSecrets: z
    .string()
    .default("")
    .transform((names) => names.split(/[\s,]+/).filter(Boolean))
    .describe("the Secrets with which that image is pulled, separated by commas"),
  precacheBestEffort: switchedOn.describe("let Prep complete though some images cannot be pulled"),
};
