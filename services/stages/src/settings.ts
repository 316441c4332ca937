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
    .describe("the namespace of the Secrets and ConfigMaps that every Project may use"),
  systemNamespace: text
    .default("kargo-system-resources")
    .describe("the namespace of the Secrets that the ClusterConfig refers to"),
  argocdNamespace: text
    .default("argocd")
    .describe("the namespace of Argo CD Applications, for promotion steps that do not specify one"),
  workDir: text
    .default(join(tmpdir(), "slipway-stages"))
    .meta({ defaultText: "$TMPDIR/slipway-stages" })
    .describe("the directory for the working files of Promotions; it need not survive a restart"),
  maxRepositoryMib: count
    .default(DEFAULT_MAX_MIB)
    .describe("the most disk space, in MiB, that one git repository and its checkout may use"),
  maxOciPushMib: count
    .default(1024)
    .describe("the largest artifact, in MiB, that the oci-push step copies to another repository"),
  allowCredentialsOverHttp: switchedOn.describe("send credentials to http:// repositories too"),
  uiBaseUrl: z.string().default("").describe("the value of ctx.uiBaseUrl in expressions"),
  keepCount: count
    .default(20)
    .describe(
      "how many unused Promotions per Stage, and unused Freight per Warehouse, the hourly clean-up keeps",
    ),
  keepHours: count
    .default(336)
    .describe("the hourly clean-up keeps all Promotions and Freight younger than this many hours"),
  webhookListen: text
    .optional()
    .describe(
      "the HOST:PORT on which to receive webhooks, over plain HTTP; without it, webhooks are disabled",
    ),
  webhookBaseUrl: text
    .optional()
    .describe("the external URL at which webhook senders reach --webhook-listen"),
};

export type StagesSettings = Settings<typeof stagesSettings>;
