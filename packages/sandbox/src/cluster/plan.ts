import { SERVICE_NAMES, type ServiceName } from "@slipway/resources";
import type { Login } from "../servers/registry.ts";
import { readJson } from "./files.ts";
import type { Layout } from "./layout.ts";

export const SANDBOX_TOOLS = [
  "etcd",
  "kube-apiserver",
  "kube-controller-manager",
  "kubectl",
  "nats-server",
  "prometheus",
  "helm",
  "kustomize",
] as const;

export type Replicas = Readonly<Record<ServiceName | "nats", number>>;

export interface ServicePorts {
  readonly grpc: number;
  readonly metrics: number;
  readonly webhooks?: number;
}

export interface Replica {
  readonly name: string;
  readonly service: ServiceName;
  readonly ports: ServicePorts;
}

export interface NatsServer {
  readonly name: string;
  readonly ports: { readonly client: number; readonly monitor: number; readonly routes: number };
}

/** What `up --pipeline` adds: a registry, a git server and the Argo CD stand-in. */
export interface PipelinePlan {
  readonly ports: {
    readonly registry: { readonly http: number };
    readonly git: { readonly http: number };
    readonly "argo-cd": Readonly<Record<string, never>>;
  };
  readonly registryProgram: string;
  /** Of both the registry and the git server. */
  readonly login: Login;
}

export interface Topology {
  readonly ports: {
    readonly etcd: { readonly client: number; readonly peer: number };
    readonly "kube-apiserver": { readonly https: number };
    readonly "kube-controller-manager": { readonly https: number };
    readonly prometheus: { readonly http: number };
    readonly node: { readonly metrics: number; readonly https: number };
  };
  readonly nats: readonly NatsServer[];
  readonly replicas: readonly Replica[];
  /** The gRPC target of all a service's replicas. A service that is left out has one too, where nothing listens. */
  readonly addresses: Readonly<Record<ServiceName, string>>;
  readonly pipeline?: PipelinePlan;
}

/** Everything that `up` decides. It is saved, so that `start` can run a process exactly as before. */
export interface Plan extends Topology {
  readonly tools: Readonly<Record<(typeof SANDBOX_TOOLS)[number], string>>;
  readonly adminToken: string;
  readonly natsPasswords: Readonly<Record<ServiceName, string>>;
}

export const HOST = "127.0.0.1";
export const MAX_REPLICAS = 8;

export function parseReplicas(settings: readonly string[]): Replicas {
  const counts = new Map<string, number>();
  for (const setting of settings) {
    const [, service, digits] = /^([^=]+)=(\d+)$/.exec(setting) ?? [];
    const count = Number(digits);
    const invalid = (why: string): Error => new Error(`--replicas ${setting}: ${why}`);
    if (service === undefined) throw invalid("expected SERVICE=N, such as analysis=2");
    if (service === "nats" && count !== 1 && count !== 3) throw invalid("NATS runs as 1 server or as 3");
    if (![...SERVICE_NAMES, "nats"].includes(service))
      throw invalid(`the services are ${SERVICE_NAMES.join(", ")}`);
    if (count > MAX_REPLICAS) throw invalid(`a sandbox runs at most ${MAX_REPLICAS} replicas of a service`);
    counts.set(service, count);
  }
  return { ...byService((service) => counts.get(service) ?? 1), nats: counts.get("nats") ?? 1 };
}

/** Hands out consecutive ports. */
export function topologyOf(
  counts: Replicas,
  firstPort: number,
  pipeline?: Omit<PipelinePlan, "ports">,
): Topology {
  let nextPort = firstPort;
  const port = (): number => nextPort++;
  const ports = {
    etcd: { client: port(), peer: port() },
    "kube-apiserver": { https: port() },
    "kube-controller-manager": { https: port() },
    prometheus: { http: port() },
    node: { metrics: port(), https: port() },
  };
  const nats = replicaNames("nats", counts.nats).map((name) => ({
    name,
    ports: { client: port(), monitor: port(), routes: port() },
  }));
  const replicas = SERVICE_NAMES.flatMap((service) =>
    replicaNames(service, counts[service]).map((name) => ({
      name,
      service,
      ports: { grpc: port(), metrics: port(), ...(service === "stages" && { webhooks: port() }) },
    })),
  );
  const addresses = byService((service) => {
    const all = replicas
      .filter((replica) => replica.service === service)
      .map((each) => address(each.ports.grpc));
    return all.length > 1 ? `ipv4:${all.join(",")}` : (all[0] ?? address(port()));
  });
  const topology = { ports, nats, replicas, addresses };
  if (pipeline === undefined) return topology;
  const pipelinePorts = { registry: { http: port() }, git: { http: port() }, "argo-cd": {} };
  return { ...topology, pipeline: { ...pipeline, ports: pipelinePorts } };
}

export function processNames({ ports, nats, replicas, pipeline }: Topology): string[] {
  return [
    ...Object.keys({ ...ports, ...pipeline?.ports }),
    ...[...nats, ...replicas].map(({ name }) => name),
  ];
}

export function address(port: number): string {
  return `${HOST}:${port}`;
}

export function readPlan({ dir, plan }: Layout): Plan {
  const saved = readJson<Plan>(plan);
  if (saved === undefined) throw new Error(`there is no sandbox in ${dir}`);
  return saved;
}

function replicaNames(service: string, count: number): string[] {
  return count === 1 ? [service] : Array.from({ length: count }, (_, index) => `${service}-${index + 1}`);
}

export function byService<T>(valueOf: (service: ServiceName) => T): Record<ServiceName, T> {
  const entries = SERVICE_NAMES.map((service) => [service, valueOf(service)]);
  return Object.fromEntries(entries) as Record<ServiceName, T>;
}
