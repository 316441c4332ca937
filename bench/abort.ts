// From a metric's failing reply until the router has weight 0, among 1,000 other Rollouts of which 20 keep updating.
import { EventEmitter, once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { sleep } from "@slipway/async";
import type { KubeClient } from "@slipway/kube";
import { AnalysisTemplate, Ingress, keyOf, Rollout, Service } from "@slipway/resources";
import { Follower } from "./follower.ts";
import { type Figures, inSandbox, type Options } from "./sandbox.ts";
import { median, percentile, timed } from "./statistics.ts";
import { deploy, keepUpdating, namesOf, release, rolloutOf } from "./workloads.ts";

const namespace = "default";
const SAMPLES = 100;
/** Several take turns, so that one gets ready while another is measured. */
const VICTIMS = namesOf(4, "victim");
const UPDATING = namesOf(20, "busy");
const WEIGHT = "nginx.ingress.kubernetes.io/canary-weight";

export function abort(options: Options): Promise<Figures> {
  return inSandbox(
    ["stages=0", "ibu=0"],
    async (sandbox) => {
      const { client } = sandbox;
      const questions = new EventEmitter();
      const server = createServer((request, response) =>
        questions.emit(request.url?.slice(1) ?? "", response),
      );
      await once(server.listen(0, "127.0.0.1"), "listening");
      const [rollouts, ingresses] = [new Follower(client, Rollout), new Follower(client, Ingress)];
      const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
      await deploy(client, rollouts, [
        ...(await Promise.all(VICTIMS.map((name) => routedCanary(client, name, url)))),
        ...UPDATING.map((name) => rolloutOf(namespace, name, 5)),
        ...namesOf(980).map((name) => rolloutOf(namespace, name, 0)),
      ]);
      await sandbox.quiet();

      const [aborts, patches]: [number[], number[]] = [[], []];
      const stopUpdating = keepUpdating(client, rollouts, UPDATING);
      let turn: Promise<unknown> = Promise.resolve();
      async function sample(name: string, version: number): Promise<void> {
        const asked = once(questions, name) as Promise<[ServerResponse]>;
        await release(client, namespace, name, version);
        const [response] = await asked;
        await rollouts.until(
          keyOf({ namespace, name }),
          ({ status }) => status?.canary?.currentStepAnalysisRunStatus?.status === "Running",
        );
        await (turn = turn.then(async () => {
          const status = { HPAReplicas: patches.length + 1 };
          patches.push(
            await timed(() =>
              client.patch(Rollout, { namespace, name: "app-0" }, { status }, { subresource: "status" }),
            ),
          );
          await sleep(50, undefined);
          const unrouted = ingresses.next(
            ({ metadata }) => metadata.name.startsWith(name) && metadata.annotations?.[WEIGHT] === "0",
          );
          response.end("false");
          aborts.push(await timed(() => unrouted));
        }));
      }
      await Promise.all(
        VICTIMS.map(async (name) => {
          for (let index = 0; index < SAMPLES / VICTIMS.length; index++) await sample(name, index + 2);
        }),
      );

      await stopUpdating();
      for (const follower of [rollouts, ingresses]) follower.stop();
      server.close().closeAllConnections();
      const [p50Ms, p99Ms] = [median(aborts), percentile(aborts, 0.99)];
      const [baselineP50Ms, baselineP99Ms] = [median(patches), percentile(patches, 0.99)];
      return {
        p50Ms,
        p99Ms,
        baselineP50Ms,
        baselineP99Ms,
        p50Ratio: p50Ms / baselineP50Ms,
        p99Ratio: p99Ms / baselineP99Ms,
      };
    },
    options,
  );
}

async function routedCanary(
  client: KubeClient,
  name: string,
  url: string,
): Promise<ReturnType<typeof rolloutOf>> {
  const [metadata, stableService, canaryService] = [{ namespace, name }, `${name}-stable`, `${name}-canary`];
  for (const service of [stableService, canaryService])
    await client.create(Service, {
      metadata: { namespace, name: service },
      spec: { selector: { app: name }, ports: [{ port: 80 }] },
    });
  const backend = { service: { name: stableService, port: { number: 80 } } };
  await client.create(Ingress, {
    metadata,
    spec: { rules: [{ http: { paths: [{ path: "/", pathType: "Prefix", backend }] } }] },
  });
  const web = { url: `${url}/${name}`, timeoutSeconds: 300 };
  await client.create(AnalysisTemplate, {
    metadata,
    spec: { metrics: [{ name: "ok", successCondition: "result == true", provider: { web } }] },
  });
  const steps = [{ setWeight: 50 }, { analysis: { templates: [{ templateName: name }] } }];
  return rolloutOf(namespace, name, 2, {
    stableService,
    canaryService,
    trafficRouting: { nginx: { stableIngress: name } },
    steps,
  });
}
