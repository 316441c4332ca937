import type { ClusterView } from "@slipway/cluster";
import { write, type Write } from "@slipway/cluster/writes";
import { Experiment, isDeleting, refOf } from "@slipway/resources";
import type { ControllerPass, Reconciled } from "@slipway/runtime";
import type { AnalysisContext } from "../service/context.ts";
import type { Obstacle, Plan } from "./model.ts";
import { catchUp, observe } from "./observe.ts";
import { plan } from "./plan.ts";

/** Plans again after a live re-read, and after each creation that is refused. */
export async function reconcile(
  key: string,
  pass: ControllerPass,
  context: AnalysisContext,
): Promise<Reconciled> {
  const { cluster, scope } = context;
  const obstacles: Obstacle[] = [];
  let caughtUp = false;
  for (;;) {
    const experiment = await cluster.get(Experiment, refOf(key));
    if (experiment === undefined || isDeleting(experiment) || !scope.handles(experiment)) return {};

    const observed = await observe(experiment, cluster, { obstacles, liveTemplates: caughtUp });
    const planned = plan(observed, Date.now());
    if (!caughtUp && planned.effects.some(({ irrevocable }) => irrevocable || pass.justGained)) {
      await catchUp(observed, cluster);
      caughtUp = true;
      continue;
    }

    const obstacle = await execute(planned, experiment, pass, context);
    if (obstacle === undefined) return { wakeAt: planned.wakeAt, wrote: planned.effects.length > 0 };
    obstacles.push(obstacle);
  }
}

/** Stops at the first obstacle or failure. */
async function execute(
  { effects }: Plan,
  experiment: Experiment,
  { signal, log }: ControllerPass,
  { cluster, events }: AnalysisContext,
): Promise<Obstacle | undefined> {
  for (const effect of effects) {
    const obstacle = await attempt(effect.write, cluster, signal);
    if (obstacle !== undefined) return obstacle;
    for (const notice of effect.notices ?? []) {
      log.info({ reason: notice.reason }, notice.message);
      events.record(experiment, notice);
    }
  }
  return undefined;
}

async function attempt(
  effect: Write,
  cluster: ClusterView,
  signal: AbortSignal,
): Promise<Obstacle | undefined> {
  const refusal = await write(effect, cluster, signal);
  if (refusal === undefined || effect.verb !== "create") return undefined;
  const subject = { kind: effect.kind, name: effect.draft.metadata.name };
  return refusal.reason === "taken"
    ? { ...subject, occupant: refusal.occupant }
    : { ...subject, objection: refusal.message };
}
