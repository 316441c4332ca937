import { childSignal, messageOf } from "@slipway/async";
import { SecretMasker } from "@slipway/http";
import { isConflict } from "@slipway/kube";
import {
  type AnalysisRun,
  type AnalysisRunStatus,
  type Measurement,
  type Metric,
  namespaceOf,
  type StringMap,
} from "@slipway/resources";
import type { Workers } from "@slipway/workers";
import { argFiller, type SecretValues } from "../templates/args.ts";
import type { Allowance } from "./allowance.ts";
import { textLengthFor } from "./fit.ts";
import { exchangeIn } from "./provider-kit/http.ts";
import type { MeasureRequest, Provider, ProviderContext } from "./provider-kit/provider.ts";
import type { MeasureResponse } from "./provider-kit/reply.ts";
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

export interface MeasurerPorts extends Pick<ProviderContext, "cluster" | "env" | "secretNamespace"> {
  readonly workers: Workers;
  readonly allowance: Allowance;
}

/** Calls a run's providers. It gives them the values of secret args, and masks those in every report. */
export class Measurer {
  readonly #inputs: MeasurerInputs;
  readonly #ports: MeasurerPorts;
  readonly #clock: () => number;
  /** Texts are cut early to what could ever be stored, so that the planner has less to go through. */
  readonly #textLength: number;
  #argMasker: SecretMasker | undefined;
  #fill: ((metric: Metric) => Metric) | undefined;

  constructor(inputs: MeasurerInputs, ports: MeasurerPorts, clock = (): number => Date.now()) {
    this.#inputs = inputs;
    this.#ports = ports;
    this.#clock = clock;
    this.#textLength = textLengthFor(inputs.metrics.length);
  }

  /** Takes the measurement that comes next after `status`. It never throws: an error gives the phase Error. */
  async measure(metric: Metric, status: AnalysisRunStatus, signal: AbortSignal): Promise<Report> {
    const result = resultOf(status, metric);
    const [ordinal, now] = [nextOrdinal(result), this.#clock()];
    const provider = providerOf(metric);
    const startedAt = (provider?.resumes ? unfinishedSince(result) : undefined) ?? now;
    const [{ allowance }, namespace] = [this.#ports, namespaceOf(this.#inputs.run)];
    const ended = childSignal(signal);
    let masker: SecretMasker | undefined;
    let metricMetadata: StringMap | undefined;
    let response: MeasureResponse;
    try {
      await allowance.turnToStart(namespace, signal);
      if (provider === undefined) throw new Error(unsupportedMessage(metric));
      masker = this.#newMasker();
      const context = this.#contextOf(metric, masker);
      const filled = this.#withSecrets(metric, provider, context);
      const config = configOf(provider, filled);
      metricMetadata = provider.metadata?.(config);
      const request = {
        ordinal,
        now,
        since: startedAt,
        ...this.#toolsFor(filled, now, masker, ended.signal),
      };
      const ask = (): Promise<MeasureResponse> => provider.measure(config, request, context);
      response = await (provider.createsObjects ? allowance.creates.run(namespace, ask, signal) : ask());
    } catch (error) {
      response = errorResponse(error);
    }
    ended.abort();
    return this.#report(metric, { ordinal, startedAt, response, metricMetadata }, masker);
  }

  /** Polls or stops every measurement in flight, and reports those that have changed. */
  async track(action: "poll" | "stop", signal: AbortSignal): Promise<Report[]> {
    const { run, metrics } = this.#inputs;
    const reports = metrics.map(async (metric) => {
      const result = resultOf(run.status, metric);
      const measurement = inFlight(result);
      if (measurement === undefined) return [];
      const masker = this.#newMasker();
      const response = await callTracker(
        metric,
        this.#contextOf(metric, masker),
        action,
        measurement,
        signal,
      );
      if (response === undefined) return [];
      return this.#report(
        metric,
        {
          ordinal: nextOrdinal(result),
          startedAt: measurement.startedAt ? Date.parse(measurement.startedAt) : this.#clock(),
          response: { ...response, ...(measurement.metadata && { locator: measurement.metadata }) },
        },
        masker,
      );
    });
    return (await Promise.all(reports)).flat();
  }

  async prune(metric: Metric, status: AnalysisRunStatus, signal: AbortSignal): Promise<void> {
    const tracker = providerOf(metric)?.tracker?.(this.#contextOf(metric, this.#newMasker()));
    await tracker?.prune?.(resultOf(status, metric)?.measurements ?? [], signal);
  }

  /** `signal` must abort when the measurement ends, which gives up its place among the large replies. */
  #toolsFor(
    { successCondition = "", failureCondition = "" }: Metric,
    now: number,
    masker: SecretMasker,
    signal: AbortSignal,
  ): Omit<MeasureRequest, "ordinal" | "now" | "since"> {
    const { run } = this.#inputs;
    const { workers, allowance } = this.#ports;
    const offload = workers.offloadFor(run.metadata, signal);
    const conditions = { successCondition, failureCondition };
    let place: Promise<void> | undefined;
    const beforeLargeReply = (): Promise<void> =>
      (place ??= allowance.holdLargeReply(namespaceOf(run), signal));
    return {
      signal,
      offload,
      exchange: exchangeIn({ signal, beforeLargeReply, markSecret: (secret) => masker.add(secret) }),
      evaluate: (evaluator, reply) =>
        offload(evaluator, {
          reply,
          evaluation: { conditions, now, maxLength: masker.reach(this.#textLength) },
        }),
    };
  }

  /** Each measurement adds its own credentials to the run's secrets. */
  #newMasker(): SecretMasker {
    return (this.#argMasker ??= new SecretMasker([...this.#inputs.secrets.values()])).copy();
  }

  #contextOf({ name }: Metric, masker: SecretMasker): ProviderContext {
    const { cluster, env, secretNamespace } = this.#ports;
    const markSecret = (secret: string): string => {
      masker.add(secret);
      return secret;
    };
    return { run: this.#inputs.run, metricName: name, cluster, env, secretNamespace, markSecret };
  }

  #withSecrets(metric: Metric, provider: Provider, context: ProviderContext): Metric {
    const { run, metrics, secrets } = this.#inputs;
    const written = run.spec.metrics[metrics.indexOf(metric)];
    if (written === undefined) return metric;
    const prepared = provider.beforeArgs?.(written, context) ?? written;
    return (this.#fill ??= argFiller(run.spec.args, secrets))(prepared);
  }

  #report(
    { name }: Metric,
    fields: Omit<Report, "metricName" | "receivedAt">,
    masker = this.#newMasker(),
  ): Report {
    return sanitized({ ...fields, metricName: name, receivedAt: this.#clock() }, masker, this.#textLength);
  }
}

async function callTracker(
  metric: Metric,
  context: ProviderContext,
  action: "poll" | "stop",
  measurement: Measurement,
  signal: AbortSignal,
): Promise<MeasureResponse | undefined> {
  try {
    const tracker = providerOf(metric)?.tracker?.(context);
    if (tracker === undefined) throw new Error("the provider cannot resume a measurement that another began");
    return await tracker[action]?.(measurement, signal);
  } catch (error) {
    if (isConflict(error)) throw error;
    // Polling can wait for the API server. Stopping cannot: a rollback may be waiting for this run to end.
    return action === "poll" && isTransient(error) ? undefined : errorResponse(error);
  }
}

function errorResponse(error: unknown): MeasureResponse {
  return { phase: "Error", message: messageOf(error) };
}
