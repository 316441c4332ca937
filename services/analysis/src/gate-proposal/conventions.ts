// The names under which meshes and client libraries count requests, and which of them a pod's series follow.
import type { StringMap } from "@slipway/resources";

interface Convention {
  readonly source: string;
  /** Patterns for metric names. A histogram's has no `_bucket`. */
  readonly counters: readonly string[];
  readonly histograms: readonly string[];
  /** The labels that leave out the requests which a pod itself sends. */
  readonly inbound?: StringMap;
}

interface StatusLabel {
  readonly labels: readonly string[];
  /** A label such as `status` can mean anything, and a matcher that no value meets would pass every canary. */
  readonly values: RegExp;
  readonly failed: string;
}

/** What the judge needs to know of a pod's metrics. It has errors, latency or both. */
export interface RequestMetrics {
  readonly source: string;
  readonly inbound: StringMap;
  /** A counter of all requests. */
  readonly requests: string;
  readonly errors: { readonly counter: string; readonly failed: string } | undefined;
  readonly latency: { readonly histogram: string } | undefined;
}

/** Applications often put their own name in front. */
const PREFIX = "(.+_)?";

/** A mesh comes first, because its proxy also counts the requests that the application never answers. */
const CONVENTIONS: readonly Convention[] = [
  {
    source: "Istio",
    counters: ["istio_requests_total"],
    histograms: ["istio_request_duration_milliseconds"],
    inbound: { reporter: "destination" },
  },
  {
    source: "Linkerd",
    counters: ["response_total"],
    histograms: ["response_latency_ms"],
    inbound: { direction: "inbound" },
  },
  {
    source: "OpenTelemetry",
    counters: [],
    histograms: ["http_server_request_duration_seconds", "http_server_duration_milliseconds"],
  },
  { source: "OpenTelemetry for gRPC", counters: [], histograms: ["rpc_server_duration_milliseconds"] },
  {
    source: "a gRPC library",
    counters: ["grpc_server_handled_total"],
    histograms: ["grpc_server_handling_seconds", "grpc_server_call_duration_seconds"],
  },
  {
    source: "Micrometer",
    counters: ["http_server_requests_seconds_count"],
    histograms: ["http_server_requests_seconds"],
  },
  {
    source: "Django",
    counters: ["django_http_responses_total_by_status_total"],
    histograms: ["django_http_requests_latency_seconds_by_view_method"],
  },
  {
    source: "a client library",
    counters: [
      "http_requests_total",
      "http_request_total",
      "http_server_requests_total",
      "http_requests_received_total",
    ].map((name) => PREFIX + name),
    histograms: [
      "http_request_duration_seconds",
      "http_requests_duration_seconds",
      "http_server_request_duration_seconds",
    ].map((name) => PREFIX + name),
  },
];

/** For gRPC, the codes that blame the server. */
const STATUS_LABELS: readonly StatusLabel[] = [
  { labels: ["classification"], values: /^(success|failure)$/, failed: "failure" },
  { labels: ["grpc_response_status", "rpc_grpc_status_code"], values: /^1?\d$/, failed: "2|4|12|13|14|15" },
  {
    labels: ["grpc_code", "grpc_status", "code"],
    values: /^OK$/,
    failed: "(?i)unknown|deadline_?exceeded|unimplemented|internal|unavailable|data_?loss",
  },
  {
    labels: [
      "response_code",
      "http_response_status_code",
      "http_status_code",
      "status_code",
      "code",
      "status",
    ],
    values: /^[1-5](\d\d|xx)$/,
    failed: "5..",
  },
];

const OUTBOUND = /(^|_)(client|outbound|outgoing)_/;

const NAMES = CONVENTIONS.flatMap(({ counters, histograms }) => [
  ...counters,
  ...histograms.map((name) => `${name}_(bucket|count)`),
]);

export const NAME_PATTERN = NAMES.join("|");

/** The labels that `metricsAmong` reads. */
export const LABELS: readonly string[] = [
  ...new Set([
    "__name__",
    ...CONVENTIONS.flatMap(({ inbound = {} }) => Object.keys(inbound)),
    ...STATUS_LABELS.flatMap(({ labels }) => labels),
  ]),
];

/** One line for each convention. */
export const LOOKED_FOR: readonly string[] = CONVENTIONS.map(({ source, counters, histograms }) => {
  const names = [...counters, ...histograms.map((name) => `${name}_bucket`)];
  return `${source}: ${names.map((name) => name.replace(PREFIX, "[PREFIX_]")).join(", ")}`;
});

/** Best first: those that show errors come before those that show only latency. */
export function metricsAmong(series: readonly StringMap[]): RequestMetrics[] {
  return CONVENTIONS.flatMap((convention) => metricsOf(convention, series) ?? []).toSorted(
    (a, b) => Number(!a.errors) - Number(!b.errors),
  );
}

function metricsOf(
  { source, counters, histograms, inbound = {} }: Convention,
  all: readonly StringMap[],
): RequestMetrics | undefined {
  const series = all.filter((each) => Object.entries(inbound).every(([key, value]) => each[key] === value));
  const names = [...new Set(series.map((each) => each["__name__"] ?? ""))].toSorted();
  const named = (patterns: readonly string[], suffix = ""): string[] =>
    patterns.flatMap((pattern) =>
      names.filter((name) => new RegExp(`^${pattern}${suffix}$`).test(name) && !OUTBOUND.test(name)),
    );

  const histogram = named(histograms, "_bucket")[0]?.replace(/_bucket$/, "");
  const [errors] = [...named(counters), ...named(histograms, "_count")].flatMap((counter) => {
    const failed = failureMatcher(series.filter((each) => each["__name__"] === counter));
    return failed === undefined ? [] : [{ counter, failed }];
  });
  const requests = errors?.counter ?? (histogram && `${histogram}_count`);
  if (!requests) return undefined;
  return { source, inbound, requests, errors, latency: histogram === undefined ? undefined : { histogram } };
}

/** Istio sets its gRPC label on gRPC requests alone, so a label counts only if most series have it. */
function failureMatcher(series: readonly StringMap[]): string | undefined {
  for (const { labels, values, failed } of STATUS_LABELS)
    for (const label of labels) {
      const seen = series.flatMap((each) => each[label] ?? []);
      if (2 * seen.length > series.length && seen.some((value) => values.test(value)))
        return `${label}=~"${failed}"`;
    }
  return undefined;
}
