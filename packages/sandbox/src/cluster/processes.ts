import { DEFAULT_NAMESPACE } from "@slipway/resources";
import { ARGO_CD_NAMESPACE } from "../pipeline/addresses.ts";
import { REGISTRY_ENV, registryConfigIn } from "../servers/registry-config.ts";
import { envOf } from "./env.ts";
import type { Layout } from "./layout.ts";
import { natsProcess, natsUrlFor } from "./nats.ts";
import { address, HOST, type Plan, type Replica, type Topology } from "./plan.ts";
import type { ProcessSpec } from "./process-spec.ts";

/** The command that runs Slipway itself. */
export type Slipway = readonly [node: string, bundle: string];

// No node-lifecycle controller: the simulated node sends no heartbeat, and would have its pods evicted.
const CONTROLLERS = [
  "deployment,replicaset,statefulset,job,cronjob,ttl-after-finished",
  "endpoint,endpointslice,disruption,resourcequota,horizontalpodautoscaling",
  "garbagecollector,namespace,serviceaccount,root-ca-cert-publisher,clusterrole-aggregation",
].join(",");

/** As in the image's entry point. */
const NODE_FLAGS = ["--max-semi-space-size=4", "--no-parallel-scavenge", "--heap-growing-percent=25"];

export function thisSlipway(): Slipway {
  return [process.execPath, process.argv[1] ?? ""];
}

export function apiServerUrl({ ports }: Topology): string {
  return `https://${address(ports["kube-apiserver"].https)}`;
}

export function processSpecs(layout: Layout, plan: Plan, slipway: Slipway): ProcessSpec[] {
  return [
    etcd(layout, plan),
    apiServer(layout, plan),
    controllerManager(layout, plan),
    ...plan.nats.map((server) => natsProcess(layout, plan, server)),
    prometheus(layout, plan),
    {
      name: "node",
      command: [...slipway, "sandbox", "simulate-node", `--dir=${layout.dir}`],
      readyUrls: [`${http(plan.ports.node.metrics)}/readyz`],
    },
    ...plan.replicas.map((replica) => service(layout, plan, slipway, replica)),
    ...pipelineProcesses(layout, plan, slipway),
  ];
}

/** A service's name stands for all its replicas. */
export function specsNamed(name: string, specs: readonly ProcessSpec[]): ProcessSpec[] {
  return specs.filter((spec) => spec.name === name || spec.name.replace(/-\d+$/, "") === name);
}

function etcd(layout: Layout, { tools, ports }: Plan): ProcessSpec {
  const [client, peer] = [http(ports.etcd.client), http(ports.etcd.peer)];
  return {
    name: "etcd",
    command: [
      tools.etcd,
      `--data-dir=${layout.data("etcd")}`,
      `--listen-client-urls=${client}`,
      `--advertise-client-urls=${client}`,
      `--listen-peer-urls=${peer}`,
      `--initial-advertise-peer-urls=${peer}`,
      `--initial-cluster=default=${peer}`,
      "--unsafe-no-fsync",
      // By default, even a single etcd member takes up to a second to elect itself.
      "--heartbeat-interval=20",
      "--election-timeout=100",
    ],
    // Idle watches need this for bookmarks. It is not a flag, because etcd versions that renamed the flag would not start.
    env: { ETCD_EXPERIMENTAL_WATCH_PROGRESS_NOTIFY_INTERVAL: "1s" },
    readyUrls: [`${client}/health`],
  };
}

function apiServer(layout: Layout, plan: Plan): ProcessSpec {
  return {
    name: "kube-apiserver",
    command: [
      plan.tools["kube-apiserver"],
      ...servingFlags(layout, plan.ports["kube-apiserver"].https),
      `--etcd-servers=${http(plan.ports.etcd.client)}`,
      // Without an address the API server needs a default route, and its endpoint reconciler rejects loopback.
      `--advertise-address=${HOST}`,
      "--endpoint-reconciler-type=none",
      "--service-cluster-ip-range=10.96.0.0/16",
      // With no node-lifecycle controller, nothing would lift the taint that new nodes get.
      "--disable-admission-plugins=TaintNodesByCondition",
      "--authorization-mode=RBAC",
      `--client-ca-file=${layout.certificate}`,
      // The Jobs of a node upgrade are privileged, as a real cluster allows.
      "--allow-privileged=true",
      `--token-auth-file=${layout.config("tokens.csv")}`,
      "--service-account-issuer=https://kubernetes.default.svc",
      `--service-account-key-file=${layout.signingKey}`,
      `--service-account-signing-key-file=${layout.signingKey}`,
      `--audit-policy-file=${layout.config("audit-policy.json")}`,
      `--audit-log-path=${layout.auditLog}`,
      // In megabytes. The log must not rotate, because tests and benchmarks count writes in one file.
      "--audit-log-maxsize=100000",
    ],
    readyUrls: [`${apiServerUrl(plan)}/readyz`],
    // On a busy machine, a race in building its OpenAPI document can make it panic while it starts.
    restarts: 2,
  };
}

function controllerManager(layout: Layout, plan: Plan): ProcessSpec {
  const port = plan.ports["kube-controller-manager"].https;
  return {
    name: "kube-controller-manager",
    command: [
      plan.tools["kube-controller-manager"],
      ...servingFlags(layout, port),
      `--kubeconfig=${layout.kubeconfig("kube-controller-manager")}`,
      `--root-ca-file=${layout.certificate}`,
      `--controllers=${CONTROLLERS}`,
      "--horizontal-pod-autoscaler-sync-period=1s",
      "--leader-elect=false",
      "--kube-api-qps=1000",
      "--kube-api-burst=1500",
    ],
    readyUrls: [
      `https://${address(port)}/healthz`,
      // No pod is admitted before its namespace has this account.
      `${apiServerUrl(plan)}/api/v1/namespaces/default/serviceaccounts/default`,
    ],
  };
}

function prometheus(layout: Layout, { tools, ports }: Plan): ProcessSpec {
  return {
    name: "prometheus",
    command: [
      tools.prometheus,
      `--config.file=${layout.config("prometheus.json")}`,
      `--web.listen-address=${address(ports.prometheus.http)}`,
      `--storage.tsdb.path=${layout.data("prometheus")}`,
      "--storage.tsdb.retention.time=1d",
    ],
    readyUrls: [`${http(ports.prometheus.http)}/-/ready`],
  };
}

function service(layout: Layout, plan: Plan, [node, bundle]: Slipway, replica: Replica): ProcessSpec {
  const { PROMETHEUS_URL, PATH } = envOf(layout, plan, process.env["PATH"] ?? "");
  const { webhooks } = replica.ports;
  return {
    name: replica.name,
    command: [node, ...NODE_FLAGS, bundle, "serve", replica.service],
    env: {
      SLIPWAY_KUBECONFIG: layout.kubeconfig(replica.service),
      SLIPWAY_NAMESPACE: DEFAULT_NAMESPACE,
      SLIPWAY_IDENTITY: replica.name,
      SLIPWAY_LISTEN: address(replica.ports.grpc),
      SLIPWAY_METRICS_LISTEN: address(replica.ports.metrics),
      SLIPWAY_NATS_URL: natsUrlFor(replica.service, plan),
      SLIPWAY_NATS_REPLICAS: String(plan.nats.length),
      SLIPWAY_TLS_CERT_FILE: layout.certificate,
      SLIPWAY_TLS_KEY_FILE: layout.tlsKey,
      SLIPWAY_CA_FILE: layout.certificate,
      SLIPWAY_SERVICE_TOKEN_FILE: layout.serviceToken(replica.service),
      SLIPWAY_ANALYSIS_ADDRESS: plan.addresses.analysis,
      SLIPWAY_TRAFFIC_ADDRESS: plan.addresses.traffic,
      SLIPWAY_STAGES_ADDRESS: plan.addresses.stages,
      SLIPWAY_IBU_ADDRESS: plan.addresses.ibu,
      SLIPWAY_ALLOW_LOOPBACK: "127.0.0.0/8,::1",
      SLIPWAY_WORK_DIR: layout.data(replica.name),
      // Repositories and registries here are on loopback.
      SLIPWAY_ALLOW_CREDENTIALS_OVER_HTTP: "true",
      ...(webhooks !== undefined && {
        SLIPWAY_WEBHOOK_LISTEN: address(webhooks),
        SLIPWAY_WEBHOOK_BASE_URL: http(webhooks),
      }),
      PATH,
      ARGO_ROLLOUTS_PROMETHEUS_ADDRESS: PROMETHEUS_URL,
      // On a cloud machine, a manifest could otherwise use that machine's cloud credentials.
      AWS_EC2_METADATA_DISABLED: "true",
    },
    readyUrls: [`${http(replica.ports.metrics)}/readyz`],
  };
}

function pipelineProcesses(layout: Layout, plan: Plan, slipway: Slipway): ProcessSpec[] {
  if (plan.pipeline === undefined) return [];
  const { ports, registryProgram } = plan.pipeline;
  return [
    {
      name: "registry",
      command: [registryProgram, "serve", registryConfigIn(layout.data("registry"))],
      env: REGISTRY_ENV,
      readyUrls: [http(ports.registry.http)],
    },
    {
      name: "git",
      command: [...slipway, "sandbox", "serve-git", `--dir=${layout.dir}`],
      readyUrls: [`${http(ports.git.http)}/readyz`],
    },
    {
      name: "argo-cd",
      command: [...slipway, "sandbox", "simulate-argo-cd", `--dir=${layout.dir}`],
      readyUrls: [`${apiServerUrl(plan)}/api/v1/namespaces/${ARGO_CD_NAMESPACE}`],
    },
  ];
}

function servingFlags({ certificate, tlsKey }: Layout, port: number): string[] {
  return [
    `--bind-address=${HOST}`,
    `--secure-port=${port}`,
    `--tls-cert-file=${certificate}`,
    `--tls-private-key-file=${tlsKey}`,
  ];
}

function http(port: number): string {
  return `http://${address(port)}`;
}
