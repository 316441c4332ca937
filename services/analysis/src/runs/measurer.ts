import { messageOf } from "@slipway/async";
import { SecretMasker } from "@slipway/http";
import { isConflict } from "@slipway/kube";
import type { AnalysisRun, AnalysisRunStatus, Measurement, Metric, StringMap } from "@slipway/resources";
import { fillArgs, type SecretValues } from "../templates/args.ts";
import type { MeasureResponse, Provider, ProviderContext } from "./provider-kit/provider.ts";
import { configOf, providerOf, unsupportedMessage } from "./providers/index.ts";
import { type Report, sanitized } from "./report.ts";
import { inFlight, nextOrdinal, resultOf, unfinishedSince } from "./results.ts";
import { isTransient } from "./transient.ts";

interface MeasurerInputs {
  readonly run: AnalysisRun;
  /** The run's metrics in the order of its spec, with stand-ins for secrets. */
  readonly metrics: readonly Metric[];
  readonly secrets: SecretValues;
}

type MeasurerPorts = Pick<ProviderContext, "cluster" | "env" | "secretNamespace">;

/** Calls a run's providers. It gives them the values of secret args, and masks those in every report. */
export class Measurer {
  readonly #inputs: MeasurerInputs;
  readonly #ports: MeasurerPorts;
  readonly #clock: () => number;
  readonly #masker: SecretMasker;

  constructor(inputs: MeasurerInputs, ports: MeasurerPorts, clock = (): number => Date.now()) {
    this.#inputs = inputs;
    this.#ports = ports;
    this.#clock = clock;
    this.#masker = new SecretMasker([...inputs.secrets.values()]);
  }

  /** Takes the measurement that comes next after `status`. It never throws: an error gives the phase Error. */
  async measure(metric: Metric, status: AnalysisRunStatus, signal: AbortSignal): Promise<Report> {
    const result = resultOf(status, metric);
    const [ordinal, now] = [nextOrdinal(result), this.#clock()];
    const provider = providerOf(metric);
    const startedAt = (provider?.resumes ? unfinishedSince(result) : undefined) ?? now;
    let metricMetadata: StringMap | undefined;
    let response: MeasureResponse;
    try {
      if (provider === undefined) throw new Error(unsupportedMessage(metric));
      const filled = this.#withSecrets(metric, provider);
      const config = configOf(provider, filled);
      metricMetadata = provider.metadata?.(config);
      const request = { conditions: filled, ordinal, now, since: startedAt, signal };
      response = await provider.measure(config, request, this.#contextOf(metric));
    } catch (error) {
      response = errorResponse(error);
    }
    return this.#report(metric, { ordinal, startedAt, response, metricMetadata });
  }

  /** Polls or stops every measurement in flight, and reports those that have changed. */
  async track(action: "poll" | "stop", signal: AbortSignal): Promise<Report[]> {
    const { run, metrics } = this.#inputs;
    const reports = metrics.map(async (metric) => {
      const result = resultOf(run.status, metric);
      const measurement = inFlight(result);
      const response = measurement && (await this.#callTracker(metric, action, measurement, signal));
      if (measurement === undefined || response === undefined) return [];
      return this.#report(metric, {
        ordinal: nextOrdinal(result),
        startedAt: measurement.startedAt ? Date.parse(measurement.startedAt) : this.#clock(),
        response: { ...response, ...(measurement.metadata && { locator: measurement.metadata }) },
      });
    });
    return (await Promise.all(reports)).flat();
  }

  async prune(metric: Metric, status: AnalysisRunStatus, signal: AbortSignal): Promise<void> {
    const tracker = providerOf(metric)?.tracker?.(this.#contextOf(metric));
    await tracker?.prune?.(resultOf(status, metric)?.measurements ?? [], signal);
  }

  async #callTracker(
    metric: Metric,
    action: "poll" | "stop",
    measurement: Measurement,
    signal: AbortSignal,
  ): Promise<MeasureResponse | undefined> {
    try {
      const tracker = providerOf(metric)?.tracker?.(this.#contextOf(metric));
      if (tracker === undefined)
        throw new Error("the provider cannot resume a measurement that another began");
      return await tracker[action]?.(measurement, signal);
    } catch (error) {
      if (isConflict(error)) throw error;
      // Polling can wait for the API server. Stopping cannot: a rollback may be waiting for this run to end.
      return action === "poll" && isTransient(error) ? undefined : errorResponse(error);
    }
  }

  #contextOf({ name }: Metric): ProviderContext {
    const { cluster, env, secretNamespace } = this.#ports;
    const markSecret = (secret: string): string => {
      this.#masker.add(secret);
      return secret;
    };
    return { run: this.#inputs.run, metricName: name, cluster, env, secretNamespace, markSecret };
  }

  #withSecrets(metric: Metric, provider: Provider): Metric {
    const { run, metrics, secrets } = this.#inputs;
    const written = run.spec.metrics[metrics.indexOf(metric)];
    if (written === undefined) return metric;
    const prepared = provider.beforeArgs?.(written, this.#contextOf(metric)) ?? written;
    return fillArgs([prepared], run.spec.args, secrets)[0] ?? metric;
  }

  #report({ name }: Metric, fields: Omit<Report, "metricName" | "receivedAt">): Report {
    return sanitized({ ...fields, metricName: name, receivedAt: this.#clock() }, this.#masker);
  }
}

function errorResponse(error: unknown): MeasureResponse {
  return { phase: "Error", message: messageOf(error) };
}
