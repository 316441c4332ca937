import { messageOf } from "@slipway/async";
import { isConflict } from "@slipway/kube";
import { type AnalysisRunStatus, type Measurement, type Metric, namespaceOf } from "@slipway/resources";
import { fillArgs, type SecretValues } from "../templates/args.ts";
import { isJudged } from "../templates/metric.ts";
import { providerFor } from "./providers/index.ts";
import { withSecretReferences } from "./providers/job/secrets.ts";
import { jobNamespace } from "./providers/job/index.ts";
import type { Provider, Surroundings } from "./provider-kit/provider.ts";
import type { Reading, Report } from "./report.ts";
import { redacted } from "./redact.ts";
import { inFlight, nextOrdinal, unsettledSince } from "./results.ts";
import { resultOf } from "./status.ts";
import { isTransient } from "./transient.ts";

export interface InstrumentOptions extends Omit<Surroundings, "metricName" | "conceal"> {
  /** The run's metrics in the order of its spec, with stand-ins for secrets. */
  readonly metrics: readonly Metric[];
  readonly secrets: SecretValues;
  readonly clock: () => number;
}

/** A run's way to its providers. Secret values go in here, and only redacted reports come out. */
export class Instruments {
  readonly #options: InstrumentOptions;
  readonly #concealed: Set<string>;

  constructor(options: InstrumentOptions) {
    this.#options = options;
    this.#concealed = new Set(options.secrets.values());
  }

  /** Takes the measurement that comes next after `status`. It never throws: a failure is an Error reading. */
  async measure(metric: Metric, status: AnalysisRunStatus, signal: AbortSignal): Promise<Report> {
    const result = resultOf(status, metric);
    const [ordinal, now] = [nextOrdinal(result), this.#options.clock()];
    const startedAt = (isJudged(metric) ? unsettledSince(result) : undefined) ?? now;
    let provider: Provider | undefined;
    let reading: Reading;
    try {
      const filled = this.#withSecrets(metric);
      provider = await this.#providerOf(metric, filled);
      reading = await provider.measure({ conditions: filled, ordinal, now, since: startedAt, signal });
    } catch (error) {
      reading = failure(error);
    }
    return this.#report(metric, { ordinal, startedAt, reading, metricMetadata: provider?.metadata });
  }

  /** Looks in on a metric's measurement in flight, or ends it. Undefined when there is none, or no news of it. */
  async track(metric: Metric, action: "follow" | "stop", signal: AbortSignal): Promise<Report | undefined> {
    const result = resultOf(this.#options.run.status, metric);
    const measurement = inFlight(result);
    if (measurement === undefined) return undefined;

    const reading = await this.#ask(metric, action, measurement, signal);
    return (
      reading &&
      this.#report(metric, {
        ordinal: nextOrdinal(result),
        startedAt: measurement.startedAt ? Date.parse(measurement.startedAt) : Date.now(),
        reading: { ...reading, ...(measurement.metadata && { locator: measurement.metadata }) },
      })
    );
  }

  async prune(metric: Metric, status: AnalysisRunStatus, signal: AbortSignal): Promise<void> {
    const { tracker } = await this.#providerOf(metric);
    await tracker?.prune(resultOf(status, metric)?.measurements ?? [], signal);
  }

  async #ask(
    metric: Metric,
    action: "follow" | "stop",
    measurement: Measurement,
    signal: AbortSignal,
  ): Promise<Reading | undefined> {
    try {
      const { tracker } = await this.#providerOf(metric);
      if (tracker === undefined)
        throw new Error("the provider cannot resume a measurement that another began");
      return await tracker[action](measurement, signal);
    } catch (error) {
      if (isConflict(error)) throw error;
      // Following can wait for the API server. Stopping cannot: a rollback may be waiting for this run's verdict.
      return action === "follow" && isTransient(error) ? undefined : failure(error);
    }
  }

  #providerOf(metric: Metric, filled = metric): Promise<Provider> {
    const { run, cluster, env, secretNamespace } = this.#options;
    const conceal = (secret: string): string => {
      this.#concealed.add(secret);
      return secret;
    };
    return providerFor(filled, { run, cluster, env, secretNamespace, conceal, metricName: metric.name });
  }

  #withSecrets(metric: Metric): Metric {
    const { run, metrics, secrets, env } = this.#options;
    const written = run.spec.metrics[metrics.indexOf(metric)];
    if (written === undefined) return metric;
    // A pod can refer only to the Secrets of its own namespace.
    const canRefer = jobNamespace(run, env) === namespaceOf(run);
    const prepared = canRefer ? withSecretReferences(written, run.spec.args) : written;
    return fillArgs([prepared], run.spec.args, secrets)[0] ?? metric;
  }

  #report({ name }: Metric, fields: Omit<Report, "metricName" | "readAt">): Report {
    return redacted({ ...fields, metricName: name, readAt: this.#options.clock() }, this.#concealed);
  }
}

function failure(error: unknown): Reading {
  return { phase: "Error", message: messageOf(error) };
}
