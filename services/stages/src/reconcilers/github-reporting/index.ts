import { messageOf } from "@slipway/async";
import { ARGOCD_COMMENTER } from "@slipway/resources";
import type { Controller } from "@slipway/runtime";
import type { Logger } from "@slipway/service";
import type { StagesContext } from "../../context.ts";
import { SYSTEM_CLOCK } from "./clock.ts";
import { readConfig, type ReportingConfig } from "./config.ts";
import { courier } from "./courier.ts";
import { firstStartIn } from "./first-start.ts";
import { observer } from "./observer.ts";

/** Says whether reporting is on. A fault in its settings switches it off, and leaves the rest of the service running. */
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

export function reportingControllers(
  context: StagesContext,
  config: ReportingConfig | undefined,
): Controller[] {
  const { cluster, client, events, scopes, settings, log } = context;
  const scope = scopes.find(({ replaces }) => replaces === ARGOCD_COMMENTER);
  if (config === undefined || scope === undefined) return [];

  let known: number | undefined;
  const firstStart = async (): Promise<number> => (known ??= await firstStartIn(settings.namespace, cluster));
  // At once, and not with the first Application, which would then count as history.
  scope.onChange(() => {
    if (scope.handlesUnlabelled || settings.unlabelled === "never")
      firstStart().catch((error: unknown) =>
        log.warn({ cause: messageOf(error) }, "cannot note when reporting began"),
      );
  });

  const reporting = { cluster, client, events, scope, config, clock: SYSTEM_CLOCK, firstStart };
  return [observer(reporting), courier(reporting)];
}
