import { once } from "node:events";
import { createServer } from "node:http";
import { KubeClient } from "@slipway/kube";
import { Pod, Service } from "@slipway/resources";
import { pino } from "pino";
import { layoutOf } from "../cluster/layout.ts";
import { HOST, readPlan } from "../cluster/plan.ts";
import { SimulatedKubelet } from "./kubelet.ts";
import { RequestMeter } from "./meter.ts";
import { Informer } from "./informer.ts";
import { NODE_NAME } from "./plan.ts";
import { registerNode } from "./register.ts";
import { serveMetricsApis } from "./serve-metrics.ts";
import { flowsOf } from "./traffic.ts";

/** Runs the simulated node of the sandbox in `dir`, until the process is killed. */
export async function serveNode(dir: string): Promise<void> {
  const layout = layoutOf(dir);
  const log = pino({ name: NODE_NAME });
  const client = KubeClient.fromKubeconfig(layout.kubeconfig(NODE_NAME), { userAgent: NODE_NAME });
  const [pods, services] = [new Informer(Pod), new Informer(Service)];
  const kubelet = new SimulatedKubelet(client, pods, log);
  const meter = new RequestMeter();
  let flowsAreStale = true;

  // Flows change only at a scrape, so that Prometheus sees each new series at zero.
  function scrape(): string {
    const now = performance.now();
    if (flowsAreStale && pods.synced && services.synced) {
      meter.redirect(flowsOf([...pods.objects.values()], [...services.objects.values()]), pods.objects, now);
      flowsAreStale = false;
    }
    return meter.read(now);
  }

  const server = createServer(({ url }, response) => {
    if (url === "/metrics") response.setHeader("Content-Type", "text/plain; version=0.0.4").end(scrape());
    else if (url === "/readyz") response.writeHead(pods.synced && services.synced ? 200 : 503).end();
    else response.writeHead(404).end();
  });
  await once(server.listen(readPlan(layout).ports.node.metrics, HOST), "listening");
  await registerNode(client, log);
  log.info("simulating a node: pods change state, but no container runs");

  const { signal } = new AbortController();
  await Promise.all([
    serveMetricsApis(layout, { client, log, pods, services }, signal),
    services.follow(client, log, signal, () => (flowsAreStale = true)),
    pods.follow(client, log, signal, (uids) => {
      flowsAreStale = true;
      kubelet.wake(uids);
    }),
  ]);
}
