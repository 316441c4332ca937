import { messageOf, sleep } from "@slipway/async";
import { ARGOCD_COMMENTER } from "@slipway/resources";
import type { Reconciler } from "@slipway/runtime";
import type { Logger } from "@slipway/service";
import type { StagesContext } from "../../context.ts";
import { readConfig, type ReportingConfig } from "./config.ts";
import { reportSenderReconciler } from "./sender/index.ts";
import { firstStartIn } from "./first-start.ts";
import { reportQueueReconciler } from "./queue/index.ts";

/** Logs whether reporting is on. Invalid settings switch it off, and leave the rest of the service running. */
export function configureReporting(env: NodeJS.ProcessEnv, log: Logger): ReportingConfig | undefined {
  try {
    const config = readConfig(env);
    if (config) log.info({ api: config.host.apiUrl, as: config.credentials.kind }, "GitHub reporting is on");
    else log.info("GitHub reporting is off: neither GITHUB_TOKEN nor a GitHub App is set");
    return config;
  } catch (error) {
    log.error(`GitHub reporting is off: ${messageOf(error)}`);
    return undefined;
  }
}

export function reportingReconcilers(
  context: StagesContext,
  config: ReportingConfig | undefined,
): Reconciler[] {
  const { cluster, client, events, scopes, settings, log } = context;
  const scope = scopes.find(({ replaces }) => replaces === ARGOCD_COMMENTER);
  if (config === undefined || scope === undefined) return [];

  const firstStart = firstStartIn(settings.namespace, cluster);
  // Waiting for the first Application would make that Application older than the first start.
  scope.onChange(() => {
    if (scope.handlesUnlabelled || settings.unlabelled === "never")
      firstStart
        .load()
        .catch((error: unknown) => log.warn({ cause: messageOf(error) }, "cannot note when reporting began"));
  });

  const reporting = { cluster, client, events, scope, config, sleep, firstStart };
  return [reportQueueReconciler(reporting), reportSenderReconciler(reporting)];
}
