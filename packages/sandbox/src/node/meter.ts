import { namespaceOf, type Pod, POD_HASH_LABEL } from "@slipway/resources";
import { behaviourOf } from "./behaviour.ts";
import type { Flow } from "./traffic.ts";

interface Counter {
  readonly podUid: string;
  total: number;
  perSecond: number;
}

const REQUESTS = "http_requests_total";
const LATENCY = "http_request_duration_seconds";
const BUCKET_SECONDS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10];

const FAMILIES = [
  { name: REQUESTS, type: "counter", help: "the requests that a pod's share of traffic would bring it" },
  { name: LATENCY, type: "histogram", help: "how long a pod would take to answer them" },
];

/** Adds up flows over time. Counts are not rounded, so a measured error rate is exactly the simulated one. */
export class RequestMeter {
  readonly #counters = new Map<string, Counter>();
  #countedUntil = 0;

  /**
   * From now on, these flows apply. A new series starts at zero; one whose flow has stopped stands still
   * for as long as its pod exists, as a real counter would.
   */
  redirect(flows: readonly Flow[], pods: ReadonlyMap<string, Pod>, now: number): void {
    this.#countUntil(now);
    for (const [series, counter] of this.#counters) {
      counter.perSecond = 0;
      if (!pods.has(counter.podUid)) this.#counters.delete(series);
    }
    for (const { pod, service, perSecond } of flows) {
      for (const [series, perRequest] of seriesOf(pod, service)) {
        const total = this.#counters.get(series)?.total ?? 0;
        this.#counters.set(series, { podUid: pod.metadata.uid, total, perSecond: perSecond * perRequest });
      }
    }
  }

  /** In Prometheus's text format. */
  read(now: number): string {
    this.#countUntil(now);
    const samples = [...this.#counters].map(([series, { total }]) => `${series} ${total}`);
    const lines = FAMILIES.flatMap(({ name, type, help }) => [
      `# HELP ${name} Simulated: ${help}.`,
      `# TYPE ${name} ${type}`,
      ...samples.filter((sample) => sample.startsWith(name)),
    ]);
    return [...lines, ""].join("\n");
  }

  #countUntil(now: number): void {
    const seconds = (now - this.#countedUntil) / 1000;
    for (const counter of this.#counters.values()) counter.total += counter.perSecond * seconds;
    this.#countedUntil = now;
  }
}

/** Each series of a pod, with what one request adds to it on average. */
function seriesOf(pod: Pod, service: string): [series: string, perRequest: number][] {
  const { errorRate, latencyMs } = behaviourOf(pod.metadata.annotations);
  const labels = labelsOf(pod, service);
  const requests: [string, number][] = [
    [`${REQUESTS}{${labels},code="200"}`, 1 - errorRate],
    [`${REQUESTS}{${labels},code="500"}`, errorRate],
  ];
  if (latencyMs === undefined) return requests;

  // Response times are spread exponentially, so each further median halves the share of slower requests.
  const median = latencyMs / 1000;
  const bucket = (edge: number | string): string => `${LATENCY}_bucket{${labels},le="${edge}"}`;
  return [
    ...requests,
    ...BUCKET_SECONDS.map((edge): [string, number] => [bucket(edge), 1 - 0.5 ** (edge / median)]),
    [bucket("+Inf"), 1],
    [`${LATENCY}_sum{${labels}}`, median / Math.LN2],
    [`${LATENCY}_count{${labels}}`, 1],
  ];
}

/** Kubernetes allows nothing in names and label values that would need escaping. */
function labelsOf(pod: Pod, service: string): string {
  const { name, labels = {} } = pod.metadata;
  return Object.entries({
    namespace: namespaceOf(pod),
    pod: name,
    app: labels["app"] ?? "",
    service,
    rollouts_pod_template_hash: labels[POD_HASH_LABEL] ?? "",
  })
    .map(([label, value]) => `${label}="${value}"`)
    .join(",");
}
