import { AnalysisRun, isCompleted, isDeleting, Job, type Kind, Pod, refOf } from "@slipway/resources";
import type { ObservePass } from "@slipway/runtime";
import type { AnalysisContext } from "../service/context.ts";
import { ArgumentError, type SecretValues } from "../templates/args.ts";
import { argumentErrorMessage, resolveMetrics } from "../templates/resolve.ts";
import type { Background } from "./background.ts";
import { Measurer } from "./measurer.ts";
import { readSecrets } from "./secrets.ts";
import { isTerminating, type RunState } from "./status.ts";

export const OBSERVED_KINDS: readonly Kind[] = [AnalysisRun, Job, Pod];

export interface RunPorts extends Pick<AnalysisContext, "cluster" | "scope" | "secretNamespace"> {
  readonly background: Background;
  readonly env: NodeJS.ProcessEnv;
}

export interface Observed extends RunState {
  readonly secrets: SecretValues;
  /** This pass has stopped the measurements in flight, and `reports` has their outcomes. */
  readonly stopped?: boolean;
}

type Inputs = Pick<Observed, "run" | "metrics" | "secrets" | "error">;

export async function observe(
  { key, reader, signal }: ObservePass<unknown>,
  ports: RunPorts,
): Promise<Observed | undefined> {
  const { scope, background } = ports;
  const run = await reader.get(AnalysisRun, refOf(key));
  const isOurs = run !== undefined && !isDeleting(run) && scope.handles(run);
  if (!isOurs || isCompleted(run.status?.phase)) {
    background.cancel(key);
    return isOurs ? { run, metrics: [], secrets: new Map(), reports: [], awaited: new Set() } : undefined;
  }

  const inputs = await inputsOf(run, ports);
  // Stopping a measurement is a write, so the plan asks for it.
  const polled = isTerminating(inputs) ? [] : await new Measurer(inputs, ports).track("poll", signal);
  const { reports, awaited } = background.progressOf(run);
  return { ...inputs, reports: [...reports, ...polled], awaited };
}

async function inputsOf(run: AnalysisRun, { cluster }: RunPorts): Promise<Inputs> {
  const resolution = resolveMetrics(run.spec);
  const withoutSecrets = { run, metrics: [], secrets: new Map(), ...resolution };
  // A run that will measure no more needs no Secret, and a missing one must not keep it from ending.
  if (isTerminating(withoutSecrets)) return withoutSecrets;
  try {
    return { ...withoutSecrets, secrets: await readSecrets(run, cluster.live) };
  } catch (error) {
    if (error instanceof ArgumentError) return { ...withoutSecrets, error: argumentErrorMessage(error) };
    throw error;
  }
}
