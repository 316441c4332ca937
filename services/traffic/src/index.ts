import { RouteServiceService } from "@slipway/api/traffic";
import { ExplainServiceService } from "@slipway/api/why";
import { ARGO_ROLLOUTS, CACHED_KINDS, secretVersionsIn, SHIPPER } from "@slipway/resources";
import {
  clusterSettings,
  createManager,
  hostSettings,
  readSettings,
  runManager,
  runService,
  scopeSettings,
} from "@slipway/service";
import { routeApi } from "./route/api.ts";
import { cleanupControllers } from "./route/cleanup.ts";
import { publishHints } from "./route/hints.ts";
import { serveTargets } from "./targets/index.ts";
import { whyService } from "./route/why.ts";

export { validate } from "./lint.ts";

export async function serve(args: readonly string[]): Promise<void> {
  const settings = readSettings(
    "slipway serve traffic",
    { ...hostSettings, ...scopeSettings, ...clusterSettings },
    args,
    process.env,
  );
  await runService("traffic", settings, (host) => {
    const secretNamespace = settings.clusterSecretNamespace;
    const secretVersions = secretVersionsIn(secretNamespace);
    const manager = createManager(host, [...CACHED_KINDS.traffic, secretVersions], settings, [
      ARGO_ROLLOUTS,
      SHIPPER,
    ]);
    host.grpc.add(RouteServiceService, routeApi(manager));
    host.grpc.add(ExplainServiceService, whyService(manager, settings.namespace));
    publishHints(manager);
    const targets = serveTargets(manager, { secretNamespace, secretVersions });
    return () =>
      Promise.all([
        runManager(manager, [...cleanupControllers(manager), targets.controller]),
        targets.follow(),
      ]);
  });
}
