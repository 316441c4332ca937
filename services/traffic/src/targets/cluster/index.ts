// The part of an app's pass that relabels its pods in one cluster.
import type { Effect, Subreconciler } from "@slipway/runtime";
import { specsOf, targetsOf } from "../app.ts";
import type { ClusterError, RemoteClusters } from "../remote-clusters.ts";
import { relabelPods } from "./apply.ts";
import { type AppInCluster, type AppState, observeCluster } from "./observe.ts";
import { type ClusterInputs, type ClusterPlan, type ClusterResult, planCluster } from "./plan.ts";

export interface WantedShift
  extends Omit<AppInCluster, "releases">, Omit<ClusterInputs, "pods" | "endpoints"> {
  /** The `specsOf` the TrafficTargets that the weights came from. */
  readonly specs: string;
}

type Observed = { readonly state: AppState } | { readonly result: ClusterResult | ClusterError };

interface Relabel extends Effect {
  readonly state: AppState;
  readonly plan: ClusterPlan;
}

/** Observes nothing if the TrafficTargets have changed since the weights were read. */
export function clusterReconciler(
  wanted: WantedShift,
  remotes: RemoteClusters,
): Subreconciler<Observed, Relabel> {
  const { app, cluster, weights, specs } = wanted;
  const releases = weights.get(cluster) ?? new Map<string, number>();
  return {
    async observe(pass) {
      if (specsOf(await targetsOf(app, pass.reader)) !== specs) return undefined;
      const state = await observeCluster({ app, cluster, releases }, remotes, pass);
      return "error" in state ? { result: state } : { state };
    },

    plan(observed, now) {
      if ("result" in observed) return { effects: [] };
      const { state } = observed;
      const plan = planCluster({ ...wanted, ...state }, now);
      const writes = [...plan.releases.values()].some(
        ({ enable, disable }) => enable.length + disable.length > 0,
      );
      return { effects: [{ state, plan, writes }] };
    },

    async apply({ state: { service, view }, plan }, _observed, pass) {
      return { reply: { result: { service, plan, ...(await relabelPods(plan, view, pass)) } } };
    },
  };
}
