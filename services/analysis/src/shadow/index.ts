// Shadow mode: plans every Rollout beside another controller, records the differences, and writes nothing.
import { failedPrecondition } from "@slipway/api/errors";
import { ShadowServiceService } from "@slipway/api/shadow";
import { AnalysisRun, keyOf, namespaceOf, PodDisruptionBudget, refOf, Rollout } from "@slipway/resources";
import type { Reconciler } from "@slipway/runtime";
import { type Handlers, type Manager, runReadOnly } from "@slipway/service";
import { checkedNamespace } from "../rollouts/api/requests.ts";
import { observe, observePods, ROLLOUT_INPUTS } from "../rollouts/observe.ts";
import { needsPods } from "../rollouts/pods.ts";
import { isRestartDone } from "../rollouts/restart/index.ts";
import { isRouted } from "../rollouts/spec.ts";
import { watchRolloutInputs } from "../rollouts/wake.ts";
import { type Comparison, type Gate, gatesLeft, plan, type ShadowObserved } from "./plan.ts";
import { DifferenceStore } from "./store.ts";

export const notInShadow: Handlers<ShadowServiceService> = {
  async listDifferences() {
    throw failedPrecondition("the analysis service is not in shadow mode");
  },
};

export function shadow(manager: Manager, graceMs: number): () => Promise<void> {
  const [store, since] = [new DifferenceStore(graceMs), new Date()];
  manager.grpc.add(ShadowServiceService, {
    async listDifferences(request) {
      const namespace = request.namespace && checkedNamespace(request.namespace);
      if (!manager.cluster.isFresh(ROLLOUT_INPUTS))
        throw failedPrecondition("the bus is stale, so the shadow sees nothing now");
      const rollouts = manager.cluster.peek(Rollout, { namespace }).length;
      return { rollouts, since, ...store.read(namespace, Date.now()) };
    },
  });
  return () => runReadOnly(manager, [shadowReconciler(manager, store)]);
}

function shadowReconciler(
  { cluster }: Manager,
  store: DifferenceStore,
): Reconciler<ShadowObserved, Comparison, never> {
  /** For each Rollout, the gates that it has gone past since its last pass. */
  const gatesByKey = new Map<string, readonly Gate[]>();

  return {
    kind: Rollout,
    dependsOn: ROLLOUT_INPUTS,
    whileStale: "hold",
    concurrency: 16,
    watch(wake) {
      watchRolloutInputs(cluster, wake);
      cluster.onChange(Rollout, ({ object, before, after }) => {
        const [key, gates] = [keyOf(object.metadata), before && after ? gatesLeft(before, after) : []];
        if (gates.length > 0) gatesByKey.set(key, [...(gatesByKey.get(key) ?? []), ...gates]);
      });
      // Nothing was seen during the outage, so no difference is known to have lasted through it.
      cluster.onRecovery(ROLLOUT_INPUTS, () => {
        store.endAll();
        gatesByKey.clear();
      });
    },

    async observe(pass) {
      const gates = gatesByKey.get(pass.key) ?? [];
      const rollout = await pass.reader.get(Rollout, refOf(pass.key));
      if (rollout === undefined) return undefined;
      const { restartAt } = rollout.spec;
      const isRestarting = restartAt !== undefined && !isRestartDone(restartAt, rollout.status?.restartedAt);
      const namespace = namespaceOf(rollout);
      const budgets = isRestarting ? await cluster.live.list(PodDisruptionBudget, { namespace }) : [];
      const observed = await observe(rollout, pass, cluster.live);
      // A comparison cannot stop to ask for the pods, so they are read wherever the plan might.
      const { stableRS, currentPodHash } = rollout.status ?? {};
      const mayRoute = stableRS !== currentPodHash && (observed.services.length > 0 || isRouted(rollout));
      const wantsPods = mayRoute || needsPods(observed, Infinity);
      return { ...observed, ...(wantsPods && (await observePods(observed, cluster, true))), gates, budgets };
    },
    plan,
    confirmationOf: () => ({ objects: [], kinds: [AnalysisRun] }),
    async apply({ open, instant }, { gates }, { key }) {
      const later = gatesByKey.get(key)?.filter((gate) => !gates.includes(gate)) ?? [];
      if (later.length > 0) gatesByKey.set(key, later);
      else gatesByKey.delete(key);
      for (const difference of instant) store.addEnded(key, difference, Date.now());
      store.setOpen(key, open, Date.now());
    },
    afterPass({ key, observed, error }) {
      if (observed !== undefined || error !== undefined) return;
      gatesByKey.delete(key);
      store.setOpen(key, [], Date.now());
    },
  };
}
