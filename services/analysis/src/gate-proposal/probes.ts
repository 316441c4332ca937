// Health checks and scrapes are counted as requests too, and they go on succeeding in most bad releases.
import type { StringMap } from "@slipway/resources";

const PATHS =
  "(/actuator|/api|/-)?/(health(z|check|/.*)?|livez?|liveness|readyz?|readiness|ping|metrics|prometheus)";

/** For each label, the values that mark such a request. */
const PROBES: StringMap = {
  ...Object.fromEntries(["http_route", "handler", "path", "route", "uri"].map((label) => [label, PATHS])),
  grpc_service: "grpc.health.v1.Health",
  rpc_service: "grpc.health.v1.Health",
  // Linkerd's proxy has port 4191 for its own probes and metrics, and gives this route to the application's probes.
  target_port: "4191",
  srv_port: "4191",
  route_name: "probe",
};

/** Finds the series of a counter that count probes. */
export function probesQuery(counter: string, matchers: readonly string[]): string {
  const each = Object.entries(PROBES).map(
    ([label, pattern]) => `${counter}{${matchers.join(",")},${label}=~"${pattern}"}`,
  );
  return `count by (${Object.keys(PROBES).join(",")}) (${each.join(" or ")})`;
}

/** The matchers that leave those series out. */
export function withoutProbes(series: readonly StringMap[]): string[] {
  return Object.entries(PROBES)
    .filter(([label, pattern]) => series.some((each) => new RegExp(`^(${pattern})$`).test(each[label] ?? "")))
    .map(([label, pattern]) => `${label}!~"${pattern}"`);
}
