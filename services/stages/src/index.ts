import { CACHED_KINDS } from "@slipway/install/kinds";
import { ruleFor } from "@slipway/install/rpc-rights";
import { Notifier } from "@slipway/notify";
import { ARGO_CD_KINDS, ARGOCD_COMMENTER, KARGO_CONTROLLER } from "@slipway/resources";
import { createManager, dial, readSettings, runManager, runService } from "@slipway/service";
import { WorkerPool } from "@slipway/workers";
import { serveApi } from "./api/index.ts";
import { checkIdentitySettings } from "./clients/credentials/clouds/settings.ts";
import { attributeEvent } from "./model/event-annotations.ts";
import { abandonedSyncReconciler } from "./reconcilers/abandoned-syncs/index.ts";
import { cleanUpReconciler } from "./reconcilers/clean-up/index.ts";
import { freightReconciler } from "./reconcilers/freight/index.ts";
import { FreightOrder } from "./reconcilers/freight/order.ts";
import { configureReporting, reportingReconcilers } from "./reconcilers/github-reporting/index.ts";
import { clusterConfigReconciler, projectConfigReconciler } from "./reconcilers/project-configs/index.ts";
import { projectReconciler } from "./reconcilers/projects/index.ts";
import { promotionReconciler } from "./reconcilers/promotions/index.ts";
import { replicationReconciler } from "./reconcilers/replication/index.ts";
import { stageReconciler } from "./reconcilers/stages/index.ts";
import { STAGE_AUDIENCE } from "./reconcilers/stages/notifications.ts";
import { warehouseReconciler } from "./reconcilers/warehouses/index.ts";
import { stagesSettings } from "./settings.ts";
import { receiveWebhooks } from "./webhooks/index.ts";

export { checkCredentials } from "./lint/credentials.ts";
export { validate } from "./lint/index.ts";
export { stagesSettings as settingsShape } from "./settings.ts";

const ANALYSIS_TIMEOUT_MS = 10_000;
/** Fifty Promotions at once would otherwise crowd aborts out of the API server. */
const REQUESTS_PER_PROJECT = 2;
/** The path is relative to this file's chunk in the bundle. A YAML file of 4 MiB can take a gigabyte to parse. */
const WORKERS = {
  script: new URL("../workers/stages.js", import.meta.url),
  heapMiB: 1536,
  growAfterMs: 1000,
};

export async function serve(args: readonly string[]): Promise<void> {
  const settings = readSettings("slipway serve stages", stagesSettings, args, process.env);
  checkIdentitySettings(settings, process.env);
  const otherCluster = { kubeconfig: settings.argocdKubeconfig, kinds: ARGO_CD_KINDS };
  const options = {
    name: "stages",
    rights: ruleFor,
    otherCluster,
    attribute: attributeEvent,
    requestsPerNamespace: REQUESTS_PER_PROJECT,
  } as const;
  await runService(options, settings, (host) => {
    const reporting = configureReporting(process.env, host.log);
    const manager = createManager(host, CACHED_KINDS.stages, settings, [
      KARGO_CONTROLLER,
      ...(reporting ? [ARGOCD_COMMENTER] : []),
    ]);
    const context = {
      ...manager,
      freightOrder: new FreightOrder(manager.cluster),
      settings,
      analysis: dial("analysis", settings, ANALYSIS_TIMEOUT_MS),
      workers: new WorkerPool(WORKERS),
    };
    const notifier = new Notifier(host, settings, STAGE_AUDIENCE);
    const reconcilers = [
      projectReconciler(context),
      projectConfigReconciler(context),
      clusterConfigReconciler(context),
      cleanUpReconciler(context),
      replicationReconciler(context),
      warehouseReconciler(context),
      freightReconciler(context),
      stageReconciler(context, notifier),
      promotionReconciler(context),
      abandonedSyncReconciler(context),
      ...reportingReconcilers(context, reporting),
    ];
    serveApi(context);
    return () =>
      Promise.all([runManager(context, reconcilers), receiveWebhooks(context)]).finally(() =>
        Promise.all([notifier.close(), context.workers.stop()]),
      );
  });
}
