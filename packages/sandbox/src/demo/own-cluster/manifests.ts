import { INSTANCE_ID_LABEL, type Pod } from "@slipway/resources";
import type { Manifest } from "@slipway/install";
import { APP, canaryRollout, FIRST, type Release, service } from "../manifests.ts";

/** Answers requests, some with an error. /probe sends 100 requests to the canary, and reports how many succeeded. */
const PROGRAM = `
const http = require("node:http");
const isServed = () => new Promise((resolve) => http
  .get("http://${APP}-canary/", { agent: false }, (reply) => resolve(reply.resume().statusCode === 200))
  .on("error", () => resolve(false)));
http.createServer(async (request, response) => {
  if (request.url === "/probe") {
    let served = 0;
    for (let sent = 0; sent < 100; sent++) served += await isServed();
    return response.setHeader("content-type", "application/json").end(JSON.stringify({ rate: served / 100 }));
  }
  response.writeHead(Math.random() < Number(process.env.ERROR_RATE) ? 500 : 200).end();
}).listen(8080);
process.on("SIGTERM", () => process.exit());
`;

export interface App {
  readonly manifests: readonly Manifest[];
  readonly podTemplateOf: (release: Release) => object;
}

/** It runs on the gateway's image, which has Node, and which the cluster is known to have. */
export function appBeside(gateway: Pod, namespace: string, instanceId: string): App {
  const { image, imagePullPolicy, securityContext } =
    gateway.spec.containers.find(({ name }) => name === "gateway") ?? {};
  const podTemplateOf = ({ version, errorRate = 0 }: Release): object => ({
    metadata: { labels: { app: APP, version } },
    spec: {
      automountServiceAccountToken: false,
      containers: [
        {
          name: APP,
          image,
          imagePullPolicy,
          securityContext,
          command: ["node", "--eval", PROGRAM],
          env: [{ name: "ERROR_RATE", value: String(errorRate) }],
          ports: [{ containerPort: 8080 }],
          readinessProbe: { tcpSocket: { port: 8080 }, periodSeconds: 1 },
        },
      ],
    },
  });

  const web = {
    url: `http://${APP}-stable.${namespace}.svc/probe`,
    jsonPath: "{$.rate}",
    timeoutSeconds: 30,
  };
  const metric = {
    initialDelay: "3s",
    interval: "1s",
    count: 3,
    failureLimit: 1,
    successCondition: "result >= 0.95",
  };
  const template = {
    apiVersion: "argoproj.io/v1alpha1",
    kind: "AnalysisTemplate",
    metadata: { name: "success-rate" },
    spec: { metrics: [{ name: "success-rate", ...metric, provider: { web } }] },
  };
  const rollout = {
    ...canaryRollout(podTemplateOf(FIRST), { templates: [{ templateName: template.metadata.name }] }),
    // The instance id makes Slipway handle it even where Argo Rollouts is installed.
    metadata: { name: APP, labels: { [INSTANCE_ID_LABEL]: instanceId } },
  };
  return {
    podTemplateOf,
    manifests: [service(`${APP}-stable`), service(`${APP}-canary`), template, rollout],
  };
}
