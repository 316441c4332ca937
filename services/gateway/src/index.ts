import type { ServiceDefinition } from "@grpc/grpc-js";
import { RolloutServiceService } from "@slipway/api/analysis";
import { RunQueryServiceService } from "@slipway/api/analysis-run-queries";
import { DashboardServiceService } from "@slipway/api/dashboard";
import { ResourceServiceService } from "@slipway/api/gateway";
import { UpgradeServiceService } from "@slipway/api/ibu";
import { ShadowServiceService } from "@slipway/api/shadow";
import { StageServiceService } from "@slipway/api/stages";
import { TimelineServiceService } from "@slipway/api/timeline";
import { TrafficTargetServiceService } from "@slipway/api/traffic-targets";
import { WhyServiceService } from "@slipway/api/why";
import { sleep } from "@slipway/async";
import { CACHED_KINDS, PUBLISHED_KINDS } from "@slipway/install/kinds";
import { ruleFor } from "@slipway/install/rpc-rights";
import { KubeClient, loadCredentials, MultiplexedTransport } from "@slipway/kube";
import { ARGO_CD_KINDS, distinctName, type Kind } from "@slipway/resources";
import { argoCdSettings, clusterSettings } from "@slipway/resources/settings";
import {
  addressOf,
  callerSettings,
  dial,
  type Host,
  hostSettings,
  readSettings,
  runService,
} from "@slipway/service";
import { Gauge } from "prom-client";
import { z } from "zod";
import { dashboardApi } from "./dashboard.ts";
import { forward } from "./front-door.ts";
import type { Mirror } from "./mirror.ts";
import { RemoteClusters } from "./remote-clusters.ts";
import { resourceApi } from "./resource-api.ts";
import { keepHistoryStream, timelineApi } from "./timeline.ts";
import { Watcher } from "./watcher.ts";
import { whyApi } from "./why/index.ts";

export const settingsShape = {
  ...hostSettings,
  ...callerSettings,
  ...clusterSettings,
  ...argoCdSettings,
  analysisAddress: addressOf("analysis"),
  trafficAddress: addressOf("traffic"),
  stagesAddress: addressOf("stages"),
  ibuAddress: addressOf("ibu"),
  natsReplicas: z
    .enum(["1", "3", "5"])
    .default("1")
    .describe("how many NATS servers keep a copy of each stream: 1, 3 or 5"),
};

/** The APIs that the gateway forwards to each service. */
const APIS: Readonly<Record<keyof typeof CACHED_KINDS, readonly ServiceDefinition[]>> = {
  analysis: [RolloutServiceService, RunQueryServiceService, ShadowServiceService],
  traffic: [TrafficTargetServiceService],
  stages: [StageServiceService],
  ibu: [UpgradeServiceService],
};

const FORWARD_TIMEOUT_MS = 30_000;
/** Short, because a chain with a gap is better than none. */
const EXPLAIN_TIMEOUT_MS = 5000;
/** A replica without NATS can still forward calls. */
const READY_ANYWAY_AFTER_MS = 10_000;

export async function serve(args: readonly string[]): Promise<void> {
  const settings = readSettings("slipway serve gateway", settingsShape, args, process.env);
  const domains = (Object.keys(APIS) as (keyof typeof APIS)[]).filter((name) => settings[`${name}Address`]);
  const kinds = [...new Set<Kind>(domains.flatMap((name) => CACHED_KINDS[name]))];

  const otherCluster = { kubeconfig: settings.argocdKubeconfig, kinds: ARGO_CD_KINDS };
  const options = { name: "gateway", rights: ruleFor, otherCluster } as const;
  await runService(options, settings, (host) => {
    const { bus, log, grpc, ownership, signal } = host;
    if (domains.length === 0)
      log.warn("watching nothing: give the address of each service that is to be fed");
    const publishing = { bus, ownership, copies: Number(settings.natsReplicas) };
    const watcherOf = (kubeconfig: string | undefined, some: readonly Kind[]): Watcher =>
      new Watcher({ ...publishing, credentials: loadCredentials(kubeconfig), kinds: some, log });
    const elsewhere = settings.argocdKubeconfig ? kinds.filter((kind) => ARGO_CD_KINDS.includes(kind)) : [];
    const watcher = watcherOf(
      settings.kubeconfig,
      kinds.filter((kind) => !elsewhere.includes(kind)),
    );
    const watchers = [
      watcher,
      ...(elsewhere.length > 0 ? [watcherOf(settings.argocdKubeconfig, elsewhere)] : []),
    ];
    const remotes = domains.includes("traffic")
      ? new RemoteClusters(host, publishing, watcher, settings.clusterSecretNamespace)
      : undefined;
    exposeMetrics(host, watchers, remotes);

    // NATS drops a connection that falls behind, so viewers must not read on the one that publishes.
    const viewersBus = host.separateBus();
    const viewersClient = new KubeClient(new MultiplexedTransport(loadCredentials(settings.kubeconfig)), {
      userAgent: "slipway-gateway",
    });
    signal.addEventListener("abort", () => viewersClient.disconnect());
    grpc.add(ResourceServiceService, resourceApi(viewersBus, viewersClient, kinds));
    grpc.add(TimelineServiceService, timelineApi(viewersBus));
    grpc.add(
      WhyServiceService,
      whyApi((name) => dial(name, settings, EXPLAIN_TIMEOUT_MS)),
    );
    grpc.add(DashboardServiceService, dashboardApi);
    for (const name of domains) {
      const connection = dial(name, settings, FORWARD_TIMEOUT_MS);
      for (const service of APIS[name]) forward(grpc, service, { name, connection });
    }
    return () =>
      Promise.all([
        ownership.run(signal),
        ...watchers.map((each) => each.run(signal)),
        remotes?.run(signal),
        keepHistoryStream(host, publishing.copies),
        becomeReady(host, watcher),
      ]);
  });
}

async function becomeReady({ ready, signal, ownership }: Host, { mirrors }: Watcher): Promise<void> {
  const deadline = performance.now() + READY_ANYWAY_AFTER_MS;
  const isDone = (): boolean =>
    mirrors.every(({ isCurrent, key }) => isCurrent || ownership.isForAnother(key));
  while (!isDone() && performance.now() < deadline && !signal.aborted) await sleep(25, signal);
  ready();
}

/** Each replica reports the kinds that are its own. */
function exposeMetrics(
  { metrics, ownership }: Host,
  own: readonly Watcher[],
  remotes: RemoteClusters | undefined,
): void {
  const ownOf = ({ mirrors }: Watcher): Mirror[] => mirrors.filter(({ key }) => ownership.owns(key));
  new Gauge({
    name: "slipway_cluster_published",
    help: "1 while this replica's part of a Cluster's pods, Services and EndpointSlices is listed, watched and published.",
    labelNames: ["cluster"],
    registers: [metrics],
    collect() {
      this.reset();
      for (const watcher of remotes?.watchers ?? [])
        this.set(
          { cluster: watcher.cluster ?? "" },
          Number(ownOf(watcher).every(({ isCurrent }) => isCurrent)),
        );
    },
  });
  new Gauge({
    name: "slipway_kind_published",
    help: "1 while a kind that this replica owns is listed, watched and published.",
    labelNames: ["kind"],
    registers: [metrics],
    collect() {
      this.reset();
      for (const { kind, isCurrent } of own.flatMap(ownOf))
        this.set({ kind: distinctName(kind, PUBLISHED_KINDS) }, Number(isCurrent));
    },
  });
}
