import { messageOf } from "@slipway/async";
import { mergePatch } from "@slipway/kube";
import { AnalysisRun, isCompleted, isDeleting, keyOf, type Metric, refOf } from "@slipway/resources";
import type { ControllerPass, Reconciled } from "@slipway/runtime";
import type { AnalysisContext } from "../service/context.ts";
import { ArgumentError, type SecretValues } from "../templates/args.ts";
import { argumentProblem, resolveMetrics } from "../templates/resolve.ts";
import type { Background } from "./background.ts";
import { expiresAt } from "./expiry.ts";
import { Instruments } from "./measurer.ts";
import { planRun } from "./plan.ts";
import { readSecrets } from "./secrets.ts";
import { isTerminating } from "./status.ts";

export interface Ports extends Pick<AnalysisContext, "cluster" | "scope" | "events" | "secretNamespace"> {
  readonly background: Background;
  readonly env: NodeJS.ProcessEnv;
}

interface Inputs {
  readonly metrics: readonly Metric[];
  readonly secrets: SecretValues;
  readonly problem?: string;
}

export async function reconcileRun(key: string, pass: ControllerPass, ports: Ports): Promise<Reconciled> {
  const { cluster, scope, background } = ports;
  const isOurs = (run: AnalysisRun | undefined): run is AnalysisRun =>
    run !== undefined && !isDeleting(run) && scope.handles(run);

  let run = await cluster.get(AnalysisRun, refOf(key));
  if (pass.justGained && isOurs(run) && !isCompleted(run.status?.phase))
    run = await cluster.refresh(AnalysisRun, refOf(key));
  if (isOurs(run) && !isCompleted(run.status?.phase)) return advance(run, pass, ports);

  background.abandon(key);
  return isOurs(run) ? expire(run, pass, ports) : {};
}

async function advance(run: AnalysisRun, { signal, log }: ControllerPass, ports: Ports): Promise<Reconciled> {
  const { cluster, events, background, env, secretNamespace } = ports;
  const { metrics, secrets, problem } = await inputsOf(run, ports);
  const instruments = new Instruments({
    run,
    metrics,
    secrets,
    cluster,
    env,
    secretNamespace,
    clock: () => Date.now(),
  });

  const action = isTerminating({ run, problem }) ? "stop" : "follow";
  const tracked = await Promise.all(metrics.map((metric) => instruments.track(metric, action, signal)));
  const { reports: answered, awaited } = background.progressOf(run);
  const reports = [...answered, ...tracked.filter((report) => report !== undefined)];
  const { status, notices, prune, measure, wakeAt } = planRun(
    { run, metrics, problem, reports, awaited },
    Date.now(),
  );

  signal.throwIfAborted();
  const change = mergePatch(run.status, status);
  const stored = change ? await cluster.patch(AnalysisRun, run, { status: change }, { signal }) : run;
  background.stored(keyOf(run.metadata), answered);

  for (const { metricName, ordinal, reading } of reports)
    log.debug({ metricName, ordinal, ...reading }, "measured");
  for (const notice of notices) {
    events.record(stored, notice);
    log.info({ reason: notice.reason }, notice.message);
  }
  for (const metric of prune) {
    // What is missed now goes with the next pruning, or with the run.
    await instruments
      .prune(metric, status, signal)
      .catch((error: unknown) =>
        log.warn({ metricName: metric.name, cause: messageOf(error) }, "cannot prune"),
      );
  }
  const tasks = measure.map((metric) => ({
    metricName: metric.name,
    measure: (until: AbortSignal) => instruments.measure(metric, status, until),
  }));
  background.start(run, tasks, signal);
  return { wakeAt, wrote: change !== undefined };
}

async function inputsOf(run: AnalysisRun, { cluster }: Ports): Promise<Inputs> {
  const resolution = resolveMetrics(run.spec);
  const bare = { metrics: [], secrets: new Map(), ...resolution };
  // A run that will measure no more needs no Secret, and must not be kept from ending by one.
  if ("problem" in resolution || isTerminating({ run })) return bare;
  try {
    return { ...bare, secrets: await readSecrets(run, cluster.live) };
  } catch (error) {
    if (error instanceof ArgumentError) return { ...bare, problem: argumentProblem(error) };
    throw error;
  }
}

async function expire(
  run: AnalysisRun,
  { signal, log }: ControllerPass,
  { cluster }: Ports,
): Promise<Reconciled> {
  const wakeAt = expiresAt(run);
  if (wakeAt === undefined || Date.now() < wakeAt) return { wakeAt };
  await cluster.delete(AnalysisRun, run, { signal });
  log.info("deleted the run: its time to live has passed");
  return {};
}
