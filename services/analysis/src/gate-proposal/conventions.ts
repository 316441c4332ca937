// The names under which meshes and client libraries count requests, and which of them a pod's series follow.
import type { StringMap } from "@slipway/resources";
import { equalities } from "./matchers.ts";

interface Convention {
  readonly source: string;
  /** Patterns for metric names. A histogram's has no `_bucket`. */
  readonly counters: readonly string[];
  readonly histograms: readonly string[];
  /** Absent if it covers both. */
  readonly protocol?: "HTTP" | "gRPC";
  /** The labels that a series must have, such as those that leave out the requests which a pod itself sends. */
  readonly only?: StringMap;
  readonly except?: StringMap;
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
  readonly protocol: Convention["protocol"];
  readonly matchers: readonly string[];
  /** Its name has a prefix, so it may count something other than the requests that the pod serves. */
  readonly isGuess: boolean;
  /** A counter of all requests. */
  readonly requests: string;
  readonly errors: { readonly counter: string; readonly failed: string } | undefined;
  readonly latency: { readonly histogram: string } | undefined;
}

/** Applications often put their own name in front. */
const PREFIX = "(.+_)?";

const ISTIO = { counters: ["istio_requests_total"], histograms: ["istio_request_duration_milliseconds"] };

/** A mesh comes first, because its proxy also counts the requests that the application never answers. */
const CONVENTIONS: readonly Convention[] = [
  // A failed gRPC call has the HTTP status 200, so the two protocols cannot be judged by one label.
  {
    ...ISTIO,
    source: "Istio",
    protocol: "HTTP",
    only: { reporter: "destination" },
    except: { request_protocol: "grpc" },
  },
  {
    ...ISTIO,
    source: "Istio for gRPC",
    protocol: "gRPC",
    only: { reporter: "destination", request_protocol: "grpc" },
  },
  {
    source: "Linkerd",
    counters: ["response_total"],
    histograms: ["response_latency_ms"],
    only: { direction: "inbound" },
  },
  {
    source: "OpenTelemetry",
    protocol: "HTTP",
    counters: [],
    histograms: ["http_server_request_duration_seconds", "http_server_duration_milliseconds"],
  },
  {
    source: "OpenTelemetry for gRPC",
    protocol: "gRPC",
    counters: [],
    histograms: ["rpc_server_duration_milliseconds"],
  },
  {
    source: "a gRPC library",
    protocol: "gRPC",
    counters: ["grpc_server_handled_total"],
    histograms: ["grpc_server_handling_seconds", "grpc_server_call_duration_seconds"],
  },
  {
    source: "Micrometer",
    protocol: "HTTP",
    counters: ["http_server_requests_seconds_count"],
    histograms: ["http_server_requests_seconds"],
  },
  {
    source: "Django",
    protocol: "HTTP",
    counters: ["django_http_responses_total_by_status_total"],
    histograms: ["django_http_requests_latency_seconds_by_view_method"],
  },
  {
    source: "a client library",
    protocol: "HTTP",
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
    ...CONVENTIONS.flatMap(({ only, except }) => Object.keys({ ...only, ...except })),
    ...STATUS_LABELS.flatMap(({ labels }) => labels),
  ]),
];

/** One line for each convention. */
export const LOOKED_FOR: readonly string[] = CONVENTIONS.map(({ source, counters, histograms }) => {
  const names = [...counters, ...histograms.map((name) => `${name}_bucket`)];
  return `${source}: ${names.map((name) => name.replace(PREFIX, "[PREFIX_]")).join(", ")}`;
});

/** In the order of the conventions. */
export function metricsAmong(series: readonly StringMap[]): RequestMetrics[] {
  return CONVENTIONS.flatMap((convention) => metricsOf(convention, series));
}

function metricsOf(
  { source, protocol, counters, histograms, only = {}, except = {} }: Convention,
  all: readonly StringMap[],
): RequestMetrics[] {
  const series = all
    .filter((each) => Object.entries(only).every(([key, value]) => each[key] === value))
    .filter((each) => Object.entries(except).every(([key, value]) => each[key] !== value));
  const matchers = [...equalities(only), ...equalities(except, "!=")];
  const names = [...new Set(series.map((each) => each["__name__"] ?? ""))].toSorted();
  const named = (patterns: readonly string[], suffix = ""): { name: string; prefix: string }[] =>
    patterns.flatMap((pattern) =>
      names.flatMap((name) => {
        const match = OUTBOUND.test(name) ? null : new RegExp(`^${pattern}${suffix}$`).exec(name);
        return match ? [{ name, prefix: match[1] ?? "" }] : [];
      }),
    );

  const buckets = named(histograms, "_bucket");
  const counts = [...named(counters), ...named(histograms, "_count")];
  // Metrics with one prefix come from one library, so they count the same requests.
  return [...new Set([...counts, ...buckets].map(({ prefix }) => prefix))].flatMap((prefix) => {
    const histogram = buckets.find((each) => each.prefix === prefix)?.name.replace(/_bucket$/, "");
    const [errors] = counts.flatMap(({ name: counter, prefix: own }) => {
      const failed = own === prefix && failureMatcher(series.filter((each) => each["__name__"] === counter));
      return failed ? [{ counter, failed }] : [];
    });
    const requests = errors?.counter ?? (histogram && `${histogram}_count`);
    if (!requests) return [];
    const latency = histogram === undefined ? undefined : { histogram };
    return { source, protocol, matchers, isGuess: prefix !== "", requests, errors, latency };
  });
}

function failureMatcher(series: readonly StringMap[]): string | undefined {
  for (const { labels, values, failed } of STATUS_LABELS) {
    const label = labels.find((name) => series.some((each) => values.test(each[name] ?? "")));
    if (label !== undefined) return `${label}=~"${failed}"`;
  }
  return undefined;
}
