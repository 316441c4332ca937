import { explainer, explainService } from "@slipway/api/explain";
import { RouteServiceService } from "@slipway/api/traffic";
import { TrafficTargetServiceService } from "@slipway/api/traffic-targets";
import { ExplainServiceService } from "@slipway/api/why";
import { CACHED_KINDS } from "@slipway/install/kinds";
import { ruleFor } from "@slipway/install/rpc-rights";
import { ARGO_ROLLOUTS, Rollout, ROUTE, secretVersionsIn, SHIPPER, TrafficTarget } from "@slipway/resources";
import { clusterSettings } from "@slipway/resources/settings";
import {
  createManager,
  hostSettings,
  readSettings,
  runManager,
  runService,
  scopeSettings,
} from "@slipway/service";
import { albSettings, connectAws } from "./aws/index.ts";
import { cleanupReconcilers } from "./cleanup/index.ts";
import { routeApi } from "./route/api.ts";
import { publishHints } from "./route/hints.ts";
import { explainRoute } from "./route/why.ts";
import { targetsApi } from "./targets/api/index.ts";
import { trafficTargetReconciler } from "./targets/index.ts";
import { RemoteClusters } from "./targets/remote-clusters.ts";
import { explainTarget } from "./targets/why.ts";

export { validate } from "./lint.ts";

export const settingsShape = { ...hostSettings, ...scopeSettings, ...clusterSettings, ...albSettings };

export async function serve(args: readonly string[]): Promise<void> {
  const settings = readSettings("slipway serve traffic", settingsShape, args, process.env);
  await runService({ name: "traffic", rights: ruleFor }, settings, (host) => {
    const secretNamespace = settings.clusterSecretNamespace;
    const secretVersions = secretVersionsIn(secretNamespace);
    const kinds = [...CACHED_KINDS.traffic, secretVersions];
    const manager = createManager(host, kinds, settings, [ARGO_ROLLOUTS, SHIPPER]);
    const { cluster, events, scopes, signal } = manager;
    const scope = scopes.find(({ replaces }) => replaces === SHIPPER);
    if (scope === undefined) throw new Error("the service must replace Shipper");
    // Every replica caches every remote cluster, so that any replica can answer a query.
    const remotes = new RemoteClusters(manager, { secretNamespace, secretVersions });
    const ports = { home: cluster, remotes, events, scope };

    const onError = (namespace: string, err: unknown): void =>
      host.log.warn({ namespace, err }, "cannot ask AWS about a load balancer");
    const balancers = {
      now: Date.now,
      settleMs: settings.albSettleSeconds * 1000,
      aws: settings.awsVerifyTargetGroup
        ? connectAws({ signal, now: Date.now, onError }, process.env)
        : undefined,
    };

    host.grpc.add(RouteServiceService, routeApi(manager, balancers));
    host.grpc.add(TrafficTargetServiceService, targetsApi(ports, manager));
    host.grpc.add(
      ExplainServiceService,
      explainService(
        (kind, ref) => cluster.viewer.refresh(kind, ref),
        [
          { ...explainer(Rollout, (rollout) => explainRoute(rollout, cluster.viewer, balancers)), as: ROUTE },
          explainer(TrafficTarget, (target) => explainTarget(target, ports, settings.namespace)),
        ],
      ),
    );
    publishHints(manager);
    const reconcilers = [...cleanupReconcilers(manager), trafficTargetReconciler(ports)];
    return () => Promise.all([runManager(manager, reconcilers), remotes.run(signal)]);
  });
}
