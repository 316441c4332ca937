import { tmpdir } from "node:os";
import { join } from "node:path";
import { notifySettings } from "@slipway/notify";
import { argoCdSettings } from "@slipway/resources/settings";
import {
  addressOf,
  callerSettings,
  hostSettings,
  scopeSettings,
  type Settings,
  switchedOn,
} from "@slipway/service";
import { z } from "zod";
import { identitySettings } from "./clients/credentials/clouds/settings.ts";
import { DEFAULT_MAX_MIB } from "./clients/git/repository.ts";

const text = z.string().min(1, "must not be empty");
const count = z.string().regex(/^\d+$/, "must be a whole number").transform(Number);

export const stagesSettings = {
  ...hostSettings,
  ...scopeSettings,
  ...callerSettings,
  ...notifySettings,
  ...argoCdSettings,
  ...identitySettings,
  analysisAddress: addressOf("analysis"),
  sharedNamespace: text
    .default("kargo-shared-resources")
    .describe("where the Secrets and ConfigMaps of every Project are"),
  systemNamespace: text
    .default("kargo-system-resources")
    .describe("where the Secrets that the ClusterConfig names are"),
  argocdNamespace: text.default("argocd").describe("where an Application is, unless a step says"),
  workDir: text.default(join(tmpdir(), "slipway-stages")).describe("where Promotions keep their files"),
  maxRepositoryMib: count
    .default(DEFAULT_MAX_MIB)
    .describe("how much of that directory one git repository and its checkout may take"),
  maxOciPushMib: count.default(1024).describe("the largest image that oci-push copies to another repository"),
  allowCredentialsOverHttp: switchedOn.describe("send credentials to http:// repositories too"),
  uiBaseUrl: z.string().default("").describe("what expressions see as ctx.uiBaseUrl"),
  keepCount: count
    .default(20)
    .describe("unused Promotions to keep for each Stage, and Freight for each Warehouse"),
  keepHours: count.default(336).describe("keep every Promotion and all Freight for this long"),
  webhookListen: text.optional().describe("HOST:PORT on which to receive webhooks; off by default"),
  webhookBaseUrl: text.optional().describe("the address at which senders reach that port"),
};

export type StagesSettings = Settings<typeof stagesSettings>;
