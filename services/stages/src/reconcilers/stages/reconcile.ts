import type { Reader } from "@slipway/cluster";
import type { KubeClient } from "@slipway/kube";
import {
  AnalysisRun,
  Application,
  Freight,
  type Kind,
  Namespace,
  Project,
  ProjectConfig,
  Promotion,
  refOf,
  Stage,
} from "@slipway/resources";
import type { ControllerPass, Reconciled, Scope } from "@slipway/runtime";
import { isInShard } from "../../model/shard.ts";
import { applyEffects, type Ports, storeStatus } from "./apply.ts";
import { observe, withRollouts } from "./observe.ts";
import type { Observed } from "./observed.ts";
import { type Plan, planStage } from "./plan.ts";

export const STAGE_INPUTS: readonly Kind[] = [
  Stage,
  Freight,
  Promotion,
  AnalysisRun,
  Application,
  Project,
  ProjectConfig,
  Namespace,
];

export async function reconcileStage(
  key: string,
  { signal, justGained }: ControllerPass,
  ports: Ports & { readonly client: KubeClient; readonly scope: Scope },
): Promise<Reconciled> {
  const { cluster, client, scope } = ports;
  if (!cluster.isFresh(STAGE_INPUTS)) return {};

  async function decide(reader: Reader): Promise<{ observed: Observed; plan: Plan } | undefined> {
    const stage = await reader.get(Stage, refOf(key));
    if (stage === undefined || !isInShard(stage, scope)) return undefined;
    const observed = await withRollouts(await observe(stage, reader, cluster), client);
    return { observed, plan: planStage(observed, Date.now()) };
  }

  let decided = await decide(cluster);
  if (decided && (decided.plan.advances || (justGained && writes(decided.plan)))) {
    decided = await decide({
      get: (kind, ref) => cluster.refresh(kind, ref),
      list: (kind, query) => cluster.live.list(kind, query),
    });
  }
  if (decided === undefined) return {};

  const { observed, plan } = decided;
  const { stage, failure } = await applyEffects(plan, observed, ports, signal);
  await storeStatus(failure ? planStage({ ...observed, failure }, Date.now()) : plan, stage, ports, signal);
  if (failure && !failure.isRunRejected) throw new Error(`${failure.what}: ${failure.cause}`);
  return { wakeAt: plan.wakeAt, wrote: writes(plan) };
}

function writes({ effects, statusPatch }: Plan): boolean {
  return effects.length > 0 || statusPatch !== undefined;
}
