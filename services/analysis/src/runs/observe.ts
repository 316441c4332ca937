import { AnalysisRun, isCompleted, isDeleting, Job, JobPod, type Kind, refOf } from "@slipway/resources";
import type { ObservePass } from "@slipway/runtime";
import type { AnalysisContext } from "../service/context.ts";
import { ArgumentError, type SecretValues } from "../templates/args.ts";
import { argumentErrorMessage, invalidSpecMessage, resolveMetrics } from "../templates/resolve.ts";
import { NO_MATCHES } from "../templates/rules.ts";
import type { Background } from "./background.ts";
import type { Backlog } from "./backlog.ts";
import { Measurer, type MeasurerPorts } from "./measurer.ts";
import { matchesOf } from "./rules.ts";
import { readSecrets } from "./secrets.ts";
import { isTerminating, type RunState } from "./status.ts";

export const OBSERVED_KINDS: readonly Kind[] = [AnalysisRun, Job, JobPod];

export interface RunPorts extends MeasurerPorts, Pick<AnalysisContext, "scope"> {
  readonly background: Background;
  readonly backlog: Backlog;
}

export interface Observed extends RunState {
  readonly secrets: SecretValues;
  /** This pass has stopped the measurements in flight, and `reports` has their outcomes. */
  readonly stopped?: boolean;
  /** The API server's message for each status that it has refused for good in this pass. */
  readonly refusals?: readonly string[];
  /** Why the pass before this one failed, if it did. */
  readonly lastFailure?: string | undefined;
}

type Inputs = Pick<Observed, "run" | "metrics" | "rules" | "secrets" | "error">;

export async function observe(
  { key, reader, signal, rejections }: ObservePass<string>,
  ports: RunPorts,
): Promise<Observed | undefined> {
  const { scope, background, backlog } = ports;
  const run = await reader.get(AnalysisRun, refOf(key));
  const isOurs = run !== undefined && !isDeleting(run) && scope.handles(run);
  if (!isOurs || isCompleted(run.status?.phase)) {
    background.cancel(key);
    return isOurs
      ? { run, metrics: [], rules: NO_MATCHES, secrets: new Map(), reports: [], awaited: new Set() }
      : undefined;
  }

  const inputs = await inputsOf(run, ports, signal);
  // Stopping a measurement is a write, so the plan asks for it.
  const polled = isTerminating(inputs) ? [] : await new Measurer(inputs, ports).track("poll", signal);
  const { reports, awaited } = background.progressOf(run);
  return {
    ...inputs,
    reports: [...reports, ...polled],
    awaited,
    refusals: rejections,
    lastFailure: backlog.failureOf(run),
  };
}

async function inputsOf(
  run: AnalysisRun,
  { cluster, workers }: RunPorts,
  signal: AbortSignal,
): Promise<Inputs> {
  const blank = { run, metrics: [], rules: NO_MATCHES, secrets: new Map() };
  const resolution = resolveMetrics(run.spec);
  if ("error" in resolution) return { ...blank, ...resolution };
  const rules = await matchesOf(run, resolution.metrics, workers, signal);
  if (rules.error !== undefined) return { ...blank, error: invalidSpecMessage(rules.error) };

  const withoutSecrets = { ...blank, ...resolution, rules };
  // A run that will measure no more needs no Secret, and a missing one must not keep it from ending.
  if (isTerminating(withoutSecrets)) return withoutSecrets;
  try {
    return { ...withoutSecrets, secrets: await readSecrets(run, cluster.live) };
  } catch (error) {
    if (error instanceof ArgumentError) return { ...withoutSecrets, error: argumentErrorMessage(error) };
    throw error;
  }
}
