// The settings of each metric provider.
import { z } from "zod";
import { jobSpecSchema } from "../layouts/schemas.ts";
import {
  type Described,
  intOrString,
  labelsAndAnnotations,
  optionals,
  schemaless,
  stringMap,
} from "../schema.ts";
import { prometheusServer, webOptions } from "./http-options.ts";

const string = z.string();

const prometheus = optionals({
  query: string.describe("The PromQL query. A vector becomes a list of numbers in `result`."),
  rangeQuery: optionals({
    start: string.describe('An expression for the start of the range, such as `now() - duration("5m")`.'),
    end: string.describe("An expression for the end of the range, such as `now()`."),
    step: string.describe("The time between the points of the range, such as `1m`."),
  }).describe("Evaluates the query over a range of time, instead of at the moment of the measurement."),
}).extend(prometheusServer.shape);

const web = optionals({
  ...webOptions,
  method: string.describe("The HTTP method. Defaults to `GET`."),
  body: string.describe("The request body, as text. It needs `POST` or `PUT`, and excludes `jsonBody`."),
  jsonBody: schemaless().describe(
    "An object to send as a JSON request body. It needs `POST` or `PUT`, and excludes `body`.",
  ),
  jsonPath: string.describe(
    "A JSONPath, such as `{$.data.ok}`, whose one match in the response becomes `result`. Without it, `result` is the whole body.",
  ),
  timeoutSeconds: z
    .int()
    .describe("How many seconds a measurement may take, up to 10 minutes. Defaults to `10`."),
}).extend({ url: string.describe("The URL to request, starting with `http://` or `https://`.") });

const job = z.object({
  metadata: labelsAndAnnotations.optional().describe("Labels and annotations for each Job."),
  spec: jobSpecSchema.describe("The spec of each Job."),
});

const cloudWatchMetric = optionals({
  namespace: string.describe("The metric's CloudWatch namespace, such as `AWS/ApplicationELB`."),
  metricName: string.describe("The name of the metric in CloudWatch."),
  dimensions: z
    .array(
      optionals({
        name: string.describe("The name of the dimension."),
        value: string.describe("The value of the dimension."),
      }),
    )
    .describe("The dimensions that identify the series."),
});

const period = intOrString.describe("How many seconds each data point covers.");

const cloudWatchQuery = optionals({
  id: string.describe("The name by which expressions refer to this query."),
  expression: string.describe("A CloudWatch expression to evaluate, instead of `metricStat`."),
  label: string.describe("The label that CloudWatch gives to this query's result."),
  period,
  returnData: z.boolean().describe("Set this to false for a query that only feeds an expression."),
  metricStat: optionals({
    metric: cloudWatchMetric.describe("The metric to read."),
    period,
    stat: string.describe("The statistic to compute for each period, such as `Sum` or `p99`."),
    unit: string.describe("Reads only the data that was recorded in this unit."),
  }).describe("A statistic of one metric to read, instead of `expression`."),
});

const cloudWatch = optionals({
  interval: string.describe("How far back from the measurement the queries look. Defaults to `5m`."),
  metricDataQueries: z
    .array(cloudWatchQuery)
    .describe(
      "The queries to send to GetMetricData, at least one. `result[0].Values` has the first result's points.",
    ),
});

const datadog = optionals({
  apiVersion: string.describe("The version of Datadog's query API: `v1` or `v2`. Defaults to `v1`."),
  interval: string.describe("How far back from the measurement the query looks. Defaults to `5m`."),
  requestTimeout: string.describe("How long a measurement may take. Defaults to `10s`."),
  query: string.describe("The Datadog query. Give exactly one of `query` and `queries`."),
  queries: stringMap.describe(
    "Queries by the names that `formula` uses for them. This needs `apiVersion: v2`.",
  ),
  formula: string.describe("A formula that combines `queries`. It is required if there are several."),
  aggregator: string.describe(
    "How Datadog reduces each query's points to one number. This needs `apiVersion: v2`. Defaults to `last`.",
  ),
  secretRef: optionals({
    name: string.describe("The name of the Secret. It is required with `namespaced`. Defaults to `datadog`."),
    namespaced: z
      .boolean()
      .describe(
        "Reads the Secret from the AnalysisRun's namespace instead of Slipway's. Defaults to `false`.",
      ),
  }).describe("The Secret with the keys `api-key`, `app-key` and, optionally, `address`."),
});

const graphite = optionals({
  address: string.describe("The URL of the Graphite server. It must be set."),
  query: string.describe(
    "The query string for Graphite's `/render`, such as `target=web.errors&from=-5min`. It must not give several series.",
  ),
});

const influxdb = optionals({
  profile: string.describe(
    "The Secret in Slipway's namespace with the keys `address`, `authToken` and `org`. Defaults to `influxdb`.",
  ),
  query: string.describe("The Flux query. `result` lists the `_value` column of every table."),
});

const newRelic = optionals({
  profile: string.describe(
    "The Secret in Slipway's namespace with the keys `personal-api-key` and `account-id`. Defaults to `newrelic`.",
  ),
  query: string.describe("The NRQL query. `result` is the row, or a list if there are several rows or none."),
  timeout: z.int().describe("How many seconds the query may take. Defaults to `5`."),
});

/** Slipway refuses these by name, whatever they hold. */
const unsupported = schemaless().describe(
  "Not supported: each measurement is an Error that names the provider.",
);

export const provider = optionals({
  prometheus: prometheus.describe("Queries Prometheus, or a server with the same API."),
  web: web.describe("Sends an HTTP request, and judges the response. A status other than 2xx is an Error."),
  job: job.describe(
    "Runs a Kubernetes Job for each measurement, which succeeds or fails as the Job does. The metric's conditions are ignored.",
  ),
  cloudWatch: cloudWatch.describe("Queries Amazon CloudWatch with the `analysis` service's AWS credentials."),
  datadog: datadog.describe("Queries Datadog."),
  graphite: graphite.describe("Queries Graphite. `result` lists the points of the series."),
  influxdb: influxdb.describe("Queries InfluxDB."),
  newRelic: newRelic.describe("Queries New Relic."),
  plugin: schemaless().describe(
    "Settings under the key `slipway/judge`, which compares a canary with its baseline, or `slipway/grpc`, which calls your own provider. Other plugins are not supported.",
  ),
  kayenta: unsupported,
  skywalking: unsupported,
  wavefront: unsupported,
});

export type PrometheusMetric = Described<typeof prometheus>;
export type WebMetric = Described<typeof web>;
export type JobMetric = Described<typeof job>;
