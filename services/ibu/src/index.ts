import { RunServiceService } from "@slipway/api/analysis-runs";
import { UpgradeServiceService } from "@slipway/api/ibu";
import { ExplainServiceService } from "@slipway/api/why";
import { aborted } from "@slipway/async";
import { CACHED_KINDS } from "@slipway/install/kinds";
import { ruleFor } from "@slipway/install/rpc-rights";
import { Notifier } from "@slipway/notify";
import { LIFECYCLE_AGENT } from "@slipway/resources";
import { createManager, dial, readSettings, runManager, runService } from "@slipway/service";
import { type ApiOptions, upgradeApi } from "./api/index.ts";
import type { KeptData } from "./host/host.ts";
import { openHost } from "./host/open.ts";
import { UPGRADE_AUDIENCE, withNotifications } from "./notifications/index.ts";
import { ibuSettings } from "./settings.ts";
import { stageHandlers } from "./stages/index.ts";
import { upgradeClient } from "./upgrades/client.ts";
import { HostFacts } from "./upgrades/facts.ts";
import { upgradeReconciler } from "./upgrades/index.ts";
import { UpgradeStore } from "./upgrades/store.ts";
import { whyService } from "./upgrades/why.ts";

export { validate } from "./lint.ts";
export { ibuSettings as settingsShape } from "./settings.ts";

const ANALYSIS_TIMEOUT_MS = 10_000;
const NO_HOST = "no ostree host is configured, so this service upgrades nothing";

export async function serve(args: readonly string[]): Promise<void> {
  const settings = readSettings("slipway serve ibu", ibuSettings, args, process.env);
  const { hostConfig, jobImage, namespace, unlabelled, precacheBestEffort } = settings;
  if (hostConfig !== undefined && jobImage === undefined)
    throw new Error("--job-image (SLIPWAY_JOB_IMAGE): is required with a host");

  await runService({ name: "ibu", rights: ruleFor }, settings, (service) => {
    const { client, grpc, log, events, history } = service;
    function serveApi(options: Pick<ApiOptions, "node" | "whyInactive">): void {
      const keptData = async (): Promise<KeptData[]> =>
        (await options.node?.host.keptData().catch(() => [])) ?? [];
      grpc.add(UpgradeServiceService, upgradeApi({ client, log, history, ...options }));
      grpc.add(ExplainServiceService, whyService({ client, namespace, keptData, ...options }));
    }

    if (hostConfig === undefined || jobImage === undefined) {
      serveApi({ whyInactive: () => NO_HOST });
      return () => {
        log.info(NO_HOST);
        service.ready();
        return aborted(service.signal);
      };
    }

    const host = openHost(hostConfig);
    const scoping = { instanceId: "slipway", unlabelled };
    const manager = createManager(service, CACHED_KINDS.ibu, scoping, [LIFECYCLE_AGENT]);
    const whyInactive = (): string | undefined =>
      manager.scope.handlesUnlabelled
        ? undefined
        : `Slipway leaves it alone: ${manager.scope.unlabelledReason}`;
    const node = { host, facts: new HostFacts(host, log), store: new UpgradeStore(host, log) };
    serveApi({ node, whyInactive });
    const runs = dial("analysis", settings, ANALYSIS_TIMEOUT_MS).client(RunServiceService);
    const jobs = {
      hostConfig,
      image: jobImage,
      imagePullPolicy: settings.jobImagePullPolicy,
      imagePullSecrets: settings.jobImagePullSecrets,
      precacheBestEffort,
    };
    const notifier = new Notifier(service, settings, UPGRADE_AUDIENCE);
    const upgrades = withNotifications(upgradeClient(client), host, {
      announce(object, event) {
        history.record(object, event);
        notifier.announce(object, event);
      },
    });
    const handlers = stageHandlers({
      client,
      host,
      runs,
      events,
      namespace,
      jobs,
      requestedReboots: new Set(),
    });
    const reconciler = upgradeReconciler(manager, { ...node, upgrades, handlers }, namespace);
    return () => runManager(manager, [reconciler]).finally(() => notifier.close());
  });
}
