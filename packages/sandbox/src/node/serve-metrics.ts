import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { messageOf, sleep } from "@slipway/async";
import type { KubeClient } from "@slipway/kube";
import { HorizontalPodAutoscaler, type Pod, type Service } from "@slipway/resources";
import type { Logger } from "pino";
import type { Layout } from "../cluster/layout.ts";
import { HOST, readPlan } from "../cluster/plan.ts";
import { registerMetrics, unregisterMetrics } from "./aggregation.ts";
import { Informer } from "./informer.ts";
import { answer } from "./metrics-api.ts";

const RETRY_MS = 1000;

interface Node {
  readonly client: KubeClient;
  readonly log: Logger;
  readonly pods: Informer<Pod>;
  readonly services: Informer<Service>;
}

/** Stands in for metrics-server and for a metrics adapter. */
export async function serveMetricsApis(layout: Layout, node: Node, signal: AbortSignal): Promise<void> {
  const { client, log, pods, services } = node;
  const port = readPlan(layout).ports.node.https;
  const tls = { cert: readFileSync(layout.certificate), key: readFileSync(layout.tlsKey) };
  const server = createServer(tls, ({ url = "" }, response) => {
    const objects = { pods: [...pods.objects.values()], services: [...services.objects.values()] };
    const address = URL.parse(url, `https://${HOST}`);
    const body = address && answer(address, objects, Date.now());
    response
      .writeHead(body ? 200 : 404, { "Content-Type": "application/json" })
      .end(body && JSON.stringify(body));
  });
  await once(server.listen(port, HOST), "listening");

  const autoscalers = new Informer(HorizontalPodAutoscaler);
  let isRegistered: boolean | undefined;
  async function sync(): Promise<void> {
    while (isRegistered !== autoscalers.objects.size > 0) {
      const isWanted = autoscalers.objects.size > 0;
      try {
        isRegistered = undefined;
        await (isWanted ? registerMetrics(client, port) : unregisterMetrics(client));
        isRegistered = isWanted;
      } catch (error) {
        log.warn({ error: messageOf(error) }, "could not update the metrics APIs; will retry");
        await sleep(RETRY_MS, signal);
      }
    }
  }
  let syncing = Promise.resolve();
  await autoscalers.follow(client, log, signal, () => {
    syncing = syncing.then(sync);
  });
}
