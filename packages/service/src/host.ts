import { setMaxListeners } from "node:events";
import { setFlagsFromString } from "node:v8";
import type { Rules } from "@slipway/api/rule";
import { aborted, messageOf, sleep } from "@slipway/async";
import { appendHistory, Bus } from "@slipway/bus";
import { OUTAGE_TIMERS } from "@slipway/cluster";
import { type Call, type ClientOptions, EventRecorder, KubeClient } from "@slipway/kube";
import { accountOf, type Kind, type ServiceName } from "@slipway/resources";
import { Leases, Ownership } from "@slipway/runtime";
import { type Logger, pino } from "pino";
import { collectDefaultMetrics, Counter, Gauge, type Registry } from "prom-client";
import { type HostSettings, uniqueIdentity } from "./config.ts";
import { muteConsole } from "./console.ts";
import { Authority } from "./grpc/authority.ts";
import { Readiness } from "./grpc/readiness.ts";
import { GrpcServer } from "./grpc/server.ts";
import { serverTls } from "./grpc/tls.ts";
import { History, type HistoryOptions } from "./history.ts";
import { Metrics } from "./metrics.ts";
import { serveProbes } from "./probes.ts";
import { Scrapers } from "./scrapers.ts";

export interface ServiceOptions
  extends Pick<HistoryOptions, "attribute">, Pick<ClientOptions, "requestsPerNamespace"> {
  readonly name: ServiceName;
  /** The table of rights. The service does not start if it serves a method that is missing there. */
  readonly rights: Rules;
  /** With a kubeconfig, the client sends requests for these kinds to that cluster. */
  readonly otherCluster?: { readonly kubeconfig: string | undefined; readonly kinds: readonly Kind[] };
}

/** What every service is given. */
export interface Host {
  readonly log: Logger;
  readonly metrics: Metrics;
  readonly client: KubeClient;
  readonly bus: Bus;
  /** Opens one more connection to NATS, for readers that must not disturb `bus`. Call it while building. */
  readonly separateBus: () => Bus;
  /** Each Event goes to the history too. */
  readonly events: Pick<EventRecorder, "record">;
  readonly history: Pick<History, "record" | "request">;
  readonly grpc: GrpcServer;
  /** Aborts on shutdown. */
  readonly signal: AbortSignal;
  /** Marks the replica as ready. */
  readonly ready: () => void;
  /** The replica owns no keys until the service calls `ownership.run`. */
  readonly ownership: Ownership;
}

const FLUSH_MS = 2000;
/** On shutdown, work that has not ended after this long is abandoned. */
const STOP_WORK_MS = 5000;
/** Left to itself, V8 lets a heap grow to four times what is live before collecting, and ours is mostly cache. */
const HEAP_GROWTH_PERCENT = 40;

/**
 * Hosts one service until SIGTERM or SIGINT. `build` adds its gRPC handlers, and returns its work, which begins
 * once the ports are open and must end when the host's signal aborts.
 */
export async function runService(
  { name, rights, otherCluster, attribute, requestsPerNamespace }: ServiceOptions,
  settings: HostSettings,
  build: (host: Host) => () => Promise<unknown>,
): Promise<void> {
  const { namespace, identity = uniqueIdentity() } = settings;
  setFlagsFromString(`--heap-growing-percent=${HEAP_GROWTH_PERCENT}`);
  // The address guard reads the variable, so the flag is passed on through it.
  process.env["SLIPWAY_ALLOW_LOOPBACK"] = settings.allowLoopback;
  const tls = serverTls(settings);
  const log = pino({
    level: settings.logLevel,
    base: { service: name, identity },
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
  });
  // Node would print these as plain text among the JSON lines. DEP0123 is grpc-js naming a TLS server by its IP address.
  process.removeAllListeners("warning").on("warning", ({ code, message }: NodeJS.ErrnoException) => {
    if (code !== "DEP0123") log.warn({ code }, message);
  });
  muteConsole(log);
  const metrics = new Metrics();
  collectDefaultMetrics({ register: metrics, eventLoopMonitoringPrecision: 100 });

  const shutdown = new AbortController();
  const { signal } = shutdown;
  setMaxListeners(0, signal);
  for (const each of ["SIGTERM", "SIGINT"])
    process.on(each, () => shutdown.abort(new Error(`received ${each}`)));

  const clientOptions = { userAgent: accountOf(name), onResponse: requestCounter(metrics) };
  const client = clientFor(settings.kubeconfig, otherCluster, { ...clientOptions, requestsPerNamespace });
  // With a connection of its own, a renewal never waits for a free one, or for a TLS handshake on a busy server.
  const leaseClient = KubeClient.fromKubeconfig(settings.kubeconfig, clientOptions);
  const events = new EventRecorder(client, {
    component: accountOf(name),
    onDropped: ({ reason }, error) => log.warn({ reason, cause: messageOf(error) }, "dropped an Event"),
  });
  const bus = new Bus();
  const history = new History({
    service: name,
    attribute,
    append: (entry) => appendHistory(bus.connection, entry),
    onDropped: ({ reason }) => log.warn({ reason }, "dropped an entry of the timeline"),
  });
  const readiness = new Readiness();
  const grpc = new GrpcServer({
    authority: new Authority(client, namespace),
    rights,
    readiness,
    log,
    metrics,
  });
  const ownership = new Ownership(
    new Leases({ client: leaseClient, namespace, group: accountOf(name), identity }),
    log,
    () => bus.downForMs > OUTAGE_TIMERS.impairedMs,
  );
  exposeShare(metrics, ownership);

  const buses = [bus];
  const work = build({
    log,
    metrics,
    client,
    bus,
    separateBus() {
      const separate = new Bus();
      buses.push(separate);
      return separate;
    },
    events: {
      record(object, event) {
        events.record(object, event);
        history.record(object, event);
      },
    },
    history,
    grpc,
    signal,
    ready: () => readiness.set(!signal.aborted),
    ownership,
  });

  const flushTraces = await traceIfAsked(name, identity);
  const isTlsLoaded = (await tls?.reload(client, log)) === true;
  await grpc.listen(settings.listen, tls);
  const scrapers = settings.anonymousMetrics ? undefined : new Scrapers(client);
  const probes = await serveProbes(settings.metricsListen, metrics, readiness, scrapers);
  log.info({ listen: settings.listen, metricsListen: settings.metricsListen }, "started");
  signal.addEventListener("abort", () => readiness.set(false));

  // The bus stays connected after the work has ended, so that the history can be flushed.
  const finished = new AbortController();
  const server = { urls: settings.natsUrl, caFile: settings.natsCaFile };
  await Promise.race([
    ...buses.map((each) => each.run(server, name, log, finished.signal)),
    Promise.all([tls?.follow(client, log, signal, isTlsLoaded), work(), aborted(signal)]),
    aborted(signal).then(() => sleep(STOP_WORK_MS, undefined)),
  ]);
  log.info({ cause: messageOf(signal.reason) }, "stopping");
  const flushing = Promise.all([events.flush(), history.flush(), flushTraces?.()]);
  await Promise.all([grpc.close(), Promise.race([flushing, sleep(FLUSH_MS, undefined)])]);
  history.stop();
  finished.abort();
  probes.close();
}

function clientFor(
  kubeconfig: string | undefined,
  other: ServiceOptions["otherCluster"],
  options: ClientOptions,
): KubeClient {
  const elsewhere =
    other?.kubeconfig === undefined
      ? undefined
      : { kinds: other.kinds, client: KubeClient.fromKubeconfig(other.kubeconfig, options) };
  return KubeClient.fromKubeconfig(kubeconfig, { ...options, elsewhere });
}

async function traceIfAsked(name: ServiceName, identity: string): Promise<(() => Promise<void>) | undefined> {
  const { OTEL_EXPORTER_OTLP_ENDPOINT: forAll, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: forTraces } = process.env;
  if (!forAll && !forTraces) return undefined;
  const { exportTraces } = await import("@slipway/tracing/exporter");
  return exportTraces(accountOf(name), identity);
}

function exposeShare(metrics: Registry, ownership: Ownership): void {
  const gauge = (name: string, help: string, read: () => number): Gauge =>
    new Gauge({
      name,
      help,
      registers: [metrics],
      collect() {
        this.set(read());
      },
    });
  gauge("slipway_share", "The part of the service's keys that this replica has.", () => ownership.share);
  gauge("slipway_members", "Replicas of the service that hold a Lease.", () => ownership.memberCount);
}

function requestCounter(metrics: Registry): (call: Call, status: number) => void {
  // The name is Argo Rollouts', so that its dashboards keep working.
  const requests = new Counter({
    name: "controller_clientset_k8s_request_total",
    help: "Requests that the API server answered.",
    labelNames: ["kind", "verb", "status_code"],
    registers: [metrics],
  });
  const verbs = { GET: "Get", POST: "Create", PUT: "Update", PATCH: "Patch", DELETE: "Delete" };
  return ({ kind, method, path, query }, status) => {
    const verb = (query?.["limit"] ?? query?.["resourceVersionMatch"]) === undefined ? verbs[method] : "List";
    requests.inc({ kind: kind?.plural ?? path.slice(path.lastIndexOf("/") + 1), verb, status_code: status });
  };
}
