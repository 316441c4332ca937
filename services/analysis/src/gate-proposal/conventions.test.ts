import { expect, test } from "@jest/globals";
import { metricsAmong, NAME_PATTERN } from "./conventions.ts";

const series = (name: string, labels = {}) => ({ __name__: name, ...labels });
const istio = (labels) =>
  series("istio_requests_total", { reporter: "destination", response_code: "200", ...labels });
const GRPC_NAMES = "(?i)unknown|deadline_?exceeded|unimplemented|internal|unavailable|data_?loss";

test.each([
  [
    "Micrometer",
    [series("http_server_requests_seconds_count", { status: "200" })],
    'http_server_requests_seconds_count{status=~"5.."}',
  ],
  [
    "an application's own prefix",
    [series("shop_http_requests_total", { status_code: "404" })],
    'shop_http_requests_total{status_code=~"5.."}',
  ],
  ["grouped codes", [series("http_requests_total", { status: "2xx" })], 'http_requests_total{status=~"5.."}'],
  [
    "Flask",
    [series("flask_http_request_total", { status: "200" })],
    'flask_http_request_total{status=~"5.."}',
  ],
  [
    "a histogram's count, where the counter has no code",
    [series("http_requests_total"), series("http_request_duration_seconds_count", { code: "200" })],
    'http_request_duration_seconds_count{code=~"5.."}',
  ],
  [
    "gRPC's names for codes",
    [series("grpc_server_handled_total", { grpc_code: "OK" })],
    `grpc_server_handled_total{grpc_code=~"${GRPC_NAMES}"}`,
  ],
  [
    "gRPC through Istio",
    [istio({ request_protocol: "grpc", grpc_response_status: "0" })],
    'istio_requests_total{grpc_response_status=~"2|4|12|13|14|15"}',
  ],
  [
    "HTTP beside gRPC through Istio",
    [istio({}), istio({ request_protocol: "grpc", grpc_response_status: "0" })],
    'istio_requests_total{response_code=~"5.."}',
  ],
])("finds the errors of %s", (_name, all, expected) => {
  const [{ errors }] = metricsAmong(all);
  expect(`${errors.counter}{${errors.failed}}`).toBe(expected);
  expect(errors.counter).toMatch(new RegExp(`^(${NAME_PATTERN})$`));
});

test.each([
  [
    "a status that is no code, which would pass every canary",
    series("http_requests_total", { status: "success" }),
  ],
  ["the requests that a pod sends", series("payments_client_http_requests_total", { code: "200" })],
  ["those that Istio sees it send", istio({ reporter: "source" })],
  ["a summary, which has no buckets", series("http_request_duration_seconds_count")],
])("does not judge by %s", (_name, each) => {
  expect(metricsAmong([each])).toEqual([]);
});
