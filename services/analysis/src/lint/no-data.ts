import { ExprError, fieldsReadBy, type Result } from "@slipway/expr";
import { type Conditions, outcomeFor } from "../runs/provider-kit/conditions.ts";

const NO_SERIES: Result = { shape: "floats", value: [] };
const NO_POINTS = { Id: "", Label: "", StatusCode: "Complete", Values: [] };
/** A condition may pick any of a metric's queries by its index. */
const CLOUD_WATCH_QUERIES = 20;

type Fields = readonly (readonly string[])[];

/** For conditions that are met by the lack of data, and do not say that they are meant to be. */
export function noDataWarning(provider: string, conditions: Conditions): string | undefined {
  const fields = [conditions.successCondition, conditions.failureCondition].flatMap(
    (condition) => (condition && unlessFaulty(() => fieldsReadBy(condition))) || [],
  );
  const [message] = nothingFrom(provider, fields).flatMap(
    (result) => unlessFaulty(() => outcomeFor(conditions, result, Date.now()).message) ?? [],
  );
  return message && `this would pass on nothing, so the measurement is Inconclusive when there is ${message}`;
}

/** What a provider gives the conditions when it has no data. Jobs and the judge have no conditions. */
function nothingFrom(provider: string, fields: Fields): Result[] {
  switch (provider) {
    case "prometheus":
      return [NO_SERIES, { shape: "floats", value: [NaN] }, { shape: "float", value: NaN }];
    case "graphite":
      return [NO_SERIES];
    case "datadog":
      return [{ shape: "float", value: null }];
    case "influxdb":
      return [{ shape: "influx", value: [] }];
    case "newRelic":
      return [[], holding(null, fields)].map((value) => ({ shape: "newrelic", value }));
    case "cloudWatch":
      return [{ shape: "cloudwatch", value: Array.from({ length: CLOUD_WATCH_QUERIES }, () => NO_POINTS) }];
    case "web":
    case "plugin slipway/grpc":
      return [holding(null, fields), holding([], fields), null, []].map((value) => ({
        shape: "json",
        value,
      }));
    default:
      return [];
  }
}

/** A document that has just these fields, each with the same value. */
function holding(value: unknown, fields: Fields): Record<string, unknown> {
  const names = new Set(fields.flatMap(([name]) => name ?? []));
  return Object.fromEntries(
    [...names].map((name) => {
      const inner = fields.flatMap(([first, ...rest]) => (first === name && rest.length > 0 ? [rest] : []));
      return [name, inner.length > 0 ? holding(value, inner) : value];
    }),
  );
}

/** A condition that cannot be evaluated is no pass, and another check reports its faults. */
function unlessFaulty<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof Error && (error.cause ?? error) instanceof ExprError) return undefined;
    throw error;
  }
}
